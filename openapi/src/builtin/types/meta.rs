//! What all kinds share.

use crate::builtin::model::Ty::{self, *};
use crate::builtin::model::{
    BuiltinType, Field, Identity, Package, always, optional, pointer, required,
};

pub(crate) static META: Package =
    Package { prefix: "io.k8s.apimachinery.pkg.apis.meta.v1", api_version: "v1" };

pub(super) const UID: Ty = Named("types.UID", &Text);

pub(crate) const API_VERSION: Field = optional(0, "apiVersion", Text)
    .doc("The API group and version in which this object is written.");
pub(crate) const KIND: Field =
    optional(0, "kind", Text).doc("What sort of object this is, in CamelCase.");
pub(crate) const METADATA: Field = always(1, "metadata", Struct(&OBJECT_META))
    .doc("The object's name, labels and other data that every kind has.");
pub(crate) const LIST_METADATA: Field = always(1, "metadata", Struct(&LIST_META))
    .doc("The version of the list, and where its next page starts.");

/// The fields of the list of a kind.
pub(super) const fn list_of(item: &'static Ty) -> [Field; 4] {
    let items = required(2, "items", List(item)).identity(Identity::Unstated);
    [API_VERSION, KIND, LIST_METADATA, items.doc("The objects in this list.")]
}

pub(crate) static OBJECT_META: BuiltinType = BuiltinType::new(
    &META,
    "ObjectMeta",
    "The data that every stored object has, whatever its kind.",
    &[
        optional(1, "name", Text).doc("Unique among its kind in the namespace. It can't change."),
        optional(2, "generateName", Text)
            .doc("A prefix from which the server makes up a name, if none is given."),
        optional(3, "namespace", Text)
            .doc("Where the object lives. Empty for cluster-scoped kinds."),
        optional(4, "selfLink", Text).doc("No longer set."),
        optional(5, "uid", UID)
            .doc("Tells this object from any other that had its name. Set by the server."),
        optional(6, "resourceVersion", Text)
            .doc("Changes with each write. Send it back to update only what you read."),
        optional(7, "generation", Int64)
            .doc("Counts the changes to the desired state. Set by the server."),
        optional(8, "creationTimestamp", Time)
            .doc("When the object was created. Set by the server."),
        pointer(9, "deletionTimestamp", Time)
            .doc("When deletion was asked for. The object stays until it has no finalizers."),
        pointer(10, "deletionGracePeriodSeconds", Int64)
            .doc("How long the object was given to shut down. Set with deletionTimestamp."),
        optional(11, "labels", Map(&Text)).doc("Short keys and values that selectors match."),
        optional(12, "annotations", Map(&Text))
            .doc("Free-form data for tools. Selectors don't see it."),
        optional(13, "ownerReferences", List(&Struct(&OWNER_REFERENCE)))
            .merged_by(Identity::Key("uid"))
            .doc("The object is collected once all of these owners are gone."),
        optional(14, "finalizers", List(&Text))
            .merged_by(Identity::Value)
            .doc("Clean-up that is still owed. Deletion waits until this list is empty."),
        optional(17, "managedFields", List(&Struct(&MANAGED_FIELDS_ENTRY)))
            .doc("Which client set which field, for server-side apply."),
    ],
);

static OWNER_REFERENCE: BuiltinType = BuiltinType::new(
    &META,
    "OwnerReference",
    "Points at an owner, which is cluster-scoped or in the same namespace.",
    &[
        required(5, "apiVersion", Text).doc("The owner's group and version."),
        required(1, "kind", Text).doc("The owner's kind."),
        required(3, "name", Text).doc("The owner's name."),
        required(4, "uid", UID).doc("The owner's uid."),
        pointer(6, "controller", Bool).doc("Marks the one owner that manages this object."),
        pointer(7, "blockOwnerDeletion", Bool)
            .doc("Makes a foreground deletion of the owner wait for this object."),
    ],
)
.atomic();

static MANAGED_FIELDS_ENTRY: BuiltinType = BuiltinType::new(
    &META,
    "ManagedFieldsEntry",
    "The fields that one client owns through one sort of write.",
    &[
        optional(1, "manager", Text).doc("The name that the client goes by."),
        optional(2, "operation", Named("v1.ManagedFieldsOperationType", &Text))
            .doc("Apply or Update."),
        optional(3, "apiVersion", Text).doc("The version in which the fields are named."),
        pointer(4, "time", Time).doc("When this client last changed one of its fields."),
        optional(6, "fieldsType", Text).doc("The format of the set of fields. Always FieldsV1."),
        pointer(7, "fieldsV1", FieldsV1).doc("The set of fields."),
        optional(8, "subresource", Text).doc("The subresource that was written to, if any."),
    ],
);

pub(crate) static LIST_META: BuiltinType = BuiltinType::new(
    &META,
    "ListMeta",
    "The data that every list has.",
    &[
        optional(1, "selfLink", Text).doc("No longer set."),
        optional(2, "resourceVersion", Text)
            .doc("The moment that the list shows. A watch can start from it."),
        optional(3, "continue", Text).doc("The token that fetches the next page, if there is one."),
        pointer(4, "remainingItemCount", Int64)
            .doc("How many objects follow this page. Unset if the list has a selector."),
    ],
);

pub(crate) static STATUS: BuiltinType = BuiltinType::new(
    &META,
    "Status",
    "The outcome of a request that has no object to return.",
    &[
        API_VERSION,
        KIND,
        LIST_METADATA,
        optional(2, "status", Text).doc("Success or Failure."),
        optional(3, "message", Text).doc("What happened, for people."),
        optional(4, "reason", Named("v1.StatusReason", &Text))
            .doc("Why it failed, as one word for programs."),
        pointer(5, "details", Struct(&STATUS_DETAILS))
            .identity(Identity::Atomic)
            .doc("The object concerned, and the causes of a failure."),
        optional(6, "code", Int32).doc("The HTTP status code."),
    ],
);

static STATUS_DETAILS: BuiltinType = BuiltinType::new(
    &META,
    "StatusDetails",
    "The object that a Status is about, and what is wrong with it.",
    &[
        optional(1, "name", Text).doc("The object's name."),
        optional(2, "group", Text).doc("The object's API group."),
        optional(3, "kind", Text).doc("The object's kind or resource."),
        optional(6, "uid", UID).doc("The object's uid."),
        optional(4, "causes", List(&Struct(&STATUS_CAUSE))).doc("Each fault that was found."),
        optional(5, "retryAfterSeconds", Int32).doc("How long to wait before trying again."),
    ],
);

static STATUS_CAUSE: BuiltinType = BuiltinType::new(
    &META,
    "StatusCause",
    "One fault in a request.",
    &[
        optional(1, "reason", Named("v1.CauseType", &Text))
            .doc("The sort of fault, as one word for programs."),
        optional(2, "message", Text).doc("The fault, for people."),
        optional(3, "field", Text).doc("The path of the field at fault, such as spec.taints[0]."),
    ],
);

pub(crate) static DELETE_OPTIONS: BuiltinType = BuiltinType::new(
    &META,
    "DeleteOptions",
    "How to delete an object.",
    &[
        API_VERSION,
        KIND,
        pointer(1, "gracePeriodSeconds", Int64)
            .doc("How long the object may take to shut down, for kinds that do."),
        pointer(2, "preconditions", Struct(&PRECONDITIONS))
            .doc("What the object must be like, or the answer is a conflict."),
        pointer(3, "orphanDependents", Bool)
            .doc("Keeps the dependents. Deprecated: use propagationPolicy."),
        pointer(4, "propagationPolicy", Named("v1.DeletionPropagation", &Text))
            .doc("What becomes of the dependents: Background, Foreground or Orphan."),
        optional(5, "dryRun", List(&Text))
            .doc("With All, the request is checked and nothing is deleted."),
        pointer(6, "ignoreStoreReadErrorWithClusterBreakingPotential", Bool)
            .doc("Asks to delete an object that can't be read from storage."),
    ],
);

static PRECONDITIONS: BuiltinType = BuiltinType::new(
    &META,
    "Preconditions",
    "What an object must be like for a request to go ahead.",
    &[
        pointer(1, "uid", UID).doc("The uid that it must have."),
        pointer(2, "resourceVersion", Text).doc("The version that it must be at."),
    ],
);

pub(crate) static PATCH: BuiltinType = BuiltinType::new(
    &META,
    "Patch",
    "The body of a PATCH request. Its content type says how to read it.",
    &[],
);
