//! The parameters in the paths and queries of operations.

use serde_json::{Value, json};

/// A parameter that is not the body.
#[derive(PartialEq, Eq)]
pub(super) struct Parameter {
    pub name: &'static str,
    pub r#type: &'static str,
    in_path: bool,
    description: &'static str,
}

impl Parameter {
    /// The members that both versions of OpenAPI spell alike.
    pub fn common(&self) -> Value {
        let Self { name, description, .. } = self;
        if self.in_path {
            json!({"name": name, "description": description, "in": "path", "required": true})
        } else {
            json!({"name": name, "description": description, "in": "query"})
        }
    }
}

const fn query(name: &'static str, r#type: &'static str, description: &'static str) -> Parameter {
    Parameter { name, r#type, in_path: false, description }
}

const fn path(name: &'static str, description: &'static str) -> Parameter {
    Parameter { name, r#type: "string", in_path: true, description }
}

pub(super) static NAME: Parameter = path("name", "The object's name.");
pub(super) static NAMESPACE: Parameter = path("namespace", "The namespace to work in.");
pub(super) static PRETTY: Parameter = query("pretty", "string", "With true, JSON is indented.");

pub(super) static DRY_RUN: Parameter = query(
    "dryRun",
    "string",
    "With All, the request is checked and answered, but nothing is stored.",
);
pub(super) static FIELD_VALIDATION: Parameter = query(
    "fieldValidation",
    "string",
    "What to do about unknown and repeated fields: Ignore, Warn (the default) or Strict.",
);
pub(super) static FORCE: Parameter =
    query("force", "boolean", "Lets an apply take over fields that other managers own.");
pub(super) static RESOURCE_VERSION: Parameter =
    query("resourceVersion", "string", "How fresh the answer must be, or where a watch starts.");

/// Taken by create, update and patch.
pub(super) static WRITE: [&Parameter; 3] = [
    &DRY_RUN,
    &query("fieldManager", "string", "Who owns the fields that are set. An apply must give it."),
    &FIELD_VALIDATION,
];

pub(super) static DELETE: [&Parameter; 5] = [
    &DRY_RUN,
    &query("gracePeriodSeconds", "integer", "How long the object may take to shut down."),
    &query(
        "ignoreStoreReadErrorWithClusterBreakingPotential",
        "boolean",
        "Asks to delete an object that can't be read from storage.",
    ),
    &query(
        "orphanDependents",
        "boolean",
        "Keeps the dependents. Deprecated: use propagationPolicy.",
    ),
    &query(
        "propagationPolicy",
        "string",
        "What becomes of the dependents: Background, Foreground or Orphan.",
    ),
];

/// Taken by every operation on a collection but create.
pub(super) static SELECT: [&Parameter; 8] = [
    &query("continue", "string", "The token from the page before, to get the next one."),
    &query("fieldSelector", "string", "Selects objects by fields, such as metadata.name=a."),
    &query("labelSelector", "string", "Selects objects by labels, such as tier in (a,b)."),
    &query("limit", "integer", "The most objects in one page."),
    &RESOURCE_VERSION,
    &query("resourceVersionMatch", "string", "How to take resourceVersion: Exact or NotOlderThan."),
    &query(
        "sendInitialEvents",
        "boolean",
        "Starts a watch with every present object, followed by a bookmark.",
    ),
    &query("timeoutSeconds", "integer", "Ends the request after this long."),
];

pub(super) static WATCH: [&Parameter; 2] = [
    &query(
        "allowWatchBookmarks",
        "boolean",
        "Lets a watch send events that only say how far it has come.",
    ),
    &query("watch", "boolean", "Streams changes in place of a list."),
];

static CONTAINER: Parameter =
    query("container", "string", "The container, which a Pod with only one need not name.");
pub(super) static COMMAND: Parameter =
    query("command", "string", "The program to run, and then each of its arguments.");
pub(super) static PORTS: Parameter = query("ports", "integer", "The ports to forward.");
pub(super) static PATH: Parameter = path("path", "The path to request from the target.");
pub(super) static PROXY_PATH: Parameter = Parameter { in_path: false, ..PATH };

/// Taken by attach and exec.
pub(super) static ATTACH: [&Parameter; 5] = [
    &CONTAINER,
    &query("stderr", "boolean", "Connects the standard error."),
    &query("stdin", "boolean", "Connects the standard input."),
    &query("stdout", "boolean", "Connects the standard output."),
    &query("tty", "boolean", "Gives the program a terminal."),
];

pub(super) static LOG: [&Parameter; 9] = [
    &CONTAINER,
    &query("follow", "boolean", "Goes on sending what is logged."),
    &query("insecureSkipTLSVerifyBackend", "boolean", "Trusts any certificate of the kubelet."),
    &query("limitBytes", "integer", "The most bytes to send."),
    &query("previous", "boolean", "Reads the log of the container's last run."),
    &query("sinceSeconds", "integer", "Leaves out what is older than this."),
    &query("stream", "string", "Stdout, Stderr or All."),
    &query("tailLines", "integer", "Sends only this many of the last lines."),
    &query("timestamps", "boolean", "Starts each line with its time."),
];
