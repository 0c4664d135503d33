//! OpenShift's Project: a namespace under another name. `endpoints/projects.rs` makes new ones.

use std::sync::Arc;

use apimachinery::{Object, Verb};
use serde_json::Value;

use super::namespace;
use crate::catalog::{Resource, Version};
use crate::registry::Kind;

const API_VERSION: &str = "project.openshift.io/v1";

pub fn kind() -> Kind {
    let project = Resource {
        group: "project.openshift.io".into(),
        api_version: API_VERSION.into(),
        kind: "Project".into(),
        list_kind: "ProjectList".into(),
        plural: "projects".into(),
        singular: "project".into(),
        short_names: Vec::new(),
        verbs: vec![Verb::Delete, Verb::Get, Verb::List, Verb::Watch],
        subresources: Vec::new(),
        conversion: Arc::new(convert),
        ..namespace::resource()
    };
    project.into()
}

fn convert(object: &mut Value, to: Version) {
    let (api_version, kind) = match to {
        Version::Served => (API_VERSION, "Project"),
        Version::Stored => ("v1", "Namespace"),
    };
    object.set(&["apiVersion"], api_version);
    object.set(&["kind"], kind);
}
