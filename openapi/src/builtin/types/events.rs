//! The two forms of Event: that of the core group, and that of `events.k8s.io`.

use super::core::CORE;
use super::meta::{API_VERSION, KIND, METADATA, UID, list_of};
use crate::builtin::model::Ty::*;
use crate::builtin::model::{BuiltinType, Field, Package, always, optional, pointer, required};

static EVENTS: Package =
    Package { prefix: "io.k8s.api.events.v1", api_version: "events.k8s.io/v1" };

const ABOUT_EVENT: &str = "A note that something happened to an object. It expires after a while.";
const ABOUT_SERIES: &str = "The repeats of an event.";

pub(super) static CORE_EVENT: BuiltinType = BuiltinType::new(
    &CORE,
    "Event",
    ABOUT_EVENT,
    &[
        API_VERSION,
        KIND,
        Field { required: true, ..METADATA },
        required(2, "involvedObject", Struct(&OBJECT_REFERENCE))
            .doc("The object that it happened to."),
        optional(3, "reason", Text).doc("Why it happened, as one word for programs."),
        optional(4, "message", Text).doc("What happened, for people."),
        always(5, "source", Struct(&EVENT_SOURCE)).doc("Who reported it."),
        always(6, "firstTimestamp", Time).doc("When it first happened."),
        always(7, "lastTimestamp", Time).doc("When it last happened."),
        optional(8, "count", Int32).doc("How often it has happened."),
        optional(9, "type", Text).doc("Normal or Warning."),
        always(10, "eventTime", MicroTime).doc("When it first happened, to the microsecond."),
        pointer(11, "series", Struct(&CORE_EVENT_SERIES)).doc("Its repeats, if there were any."),
        optional(12, "action", Text).doc("What was done or tried, as one word for programs."),
        pointer(13, "related", Struct(&OBJECT_REFERENCE)).doc("A second object that was involved."),
        always(14, "reportingComponent", Text).doc("The controller that reported it."),
        always(15, "reportingInstance", Text).doc("Which replica of that controller it was."),
    ],
);

pub(super) static CORE_EVENT_LIST: BuiltinType =
    BuiltinType::new(&CORE, "EventList", "A list of Events.", &list_of(&Struct(&CORE_EVENT)));

static CORE_EVENT_SERIES: BuiltinType = BuiltinType::new(
    &CORE,
    "EventSeries",
    ABOUT_SERIES,
    &[
        optional(1, "count", Int32).doc("How often it has happened."),
        always(2, "lastObservedTime", MicroTime).doc("When it last happened."),
    ],
);

static EVENT_SOURCE: BuiltinType = BuiltinType::new(
    &CORE,
    "EventSource",
    "The reporter of an event.",
    &[
        optional(1, "component", Text).doc("The program that reported it."),
        optional(2, "host", Text).doc("The node on which that program runs."),
    ],
);

static OBJECT_REFERENCE: BuiltinType = BuiltinType::new(
    &CORE,
    "ObjectReference",
    "Points at an object of any kind.",
    &[
        optional(1, "kind", Text).doc("The object's kind."),
        optional(2, "namespace", Text).doc("The object's namespace."),
        optional(3, "name", Text).doc("The object's name."),
        optional(4, "uid", UID).doc("The object's uid."),
        optional(5, "apiVersion", Text).doc("The object's group and version."),
        optional(6, "resourceVersion", Text).doc("The version that the object was at."),
        optional(7, "fieldPath", Text)
            .doc("The part of the object that is meant, if not all of it."),
    ],
)
.atomic();

pub(super) static EVENT: BuiltinType = BuiltinType::new(
    &EVENTS,
    "Event",
    ABOUT_EVENT,
    &[
        API_VERSION,
        KIND,
        METADATA,
        required(2, "eventTime", MicroTime).doc("When it first happened."),
        pointer(3, "series", Struct(&EVENT_SERIES)).doc("Its repeats, if there were any."),
        optional(4, "reportingController", Text)
            .doc("The controller that reported it. A new event needs one."),
        optional(5, "reportingInstance", Text)
            .doc("Which replica of that controller it was. A new event needs one."),
        optional(6, "action", Text)
            .doc("What was done or tried, as one word for programs. A new event needs one."),
        optional(7, "reason", Text)
            .doc("Why it happened, as one word for programs. A new event needs one."),
        always(8, "regarding", Struct(&OBJECT_REFERENCE)).doc("The object that it happened to."),
        pointer(9, "related", Struct(&OBJECT_REFERENCE)).doc("A second object that was involved."),
        optional(10, "note", Text).doc("What happened, for people, in at most 1 KiB."),
        optional(11, "type", Text).doc("Normal or Warning."),
        always(12, "deprecatedSource", Struct(&EVENT_SOURCE))
            .doc("The source of an event that was written in the core group."),
        always(13, "deprecatedFirstTimestamp", Time)
            .doc("The firstTimestamp of an event that was written in the core group."),
        always(14, "deprecatedLastTimestamp", Time)
            .doc("The lastTimestamp of an event that was written in the core group."),
        optional(15, "deprecatedCount", Int32)
            .doc("The count of an event that was written in the core group."),
    ],
);

pub(super) static EVENT_LIST: BuiltinType =
    BuiltinType::new(&EVENTS, "EventList", "A list of Events.", &list_of(&Struct(&EVENT)));

static EVENT_SERIES: BuiltinType = BuiltinType::new(
    &EVENTS,
    "EventSeries",
    ABOUT_SERIES,
    &[
        required(1, "count", Int32).doc("How often it has happened."),
        required(2, "lastObservedTime", MicroTime).doc("When it last happened."),
    ],
);
