//! What FlowSchemas and priority levels have in common.

use std::collections::HashSet;

use apimachinery::Object;
use apimachinery::field::FieldError;
use openapi::view::flowcontrol_v1::FlowSchema;
use openapi::view::prelude::*;
use serde_json::Value;

use crate::kinds::core::checks;
use crate::kinds::initial;

pub const API: &str = "flowcontrol.apiserver.k8s.io/v1";

/// The object as it is at the start, if it is one of those whose spec is fixed.
pub fn mandatory(plural: &str, object: &Value) -> Option<Value> {
    let name = Some(object.name()).filter(|name| ["exempt", "catch-all"].contains(name))?;
    initial::find(&format!("flowcontrol.apiserver.k8s.io/{plural}/{name}"))
}

/// The conditions of both kinds have the same fields.
pub fn status_errors(object: &Value) -> Vec<FieldError> {
    let mut types = HashSet::new();
    let conditions = FlowSchema::of(object).status().conditions().iter();
    conditions
        .flat_map(|it| [checks::unique(it.r#type(), &mut types), it.r#type().non_empty()])
        .flatten()
        .collect()
}
