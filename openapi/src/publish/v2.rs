//! The syntax of OpenAPI 2.0, which is also called Swagger.

use serde_json::{Map, Value, json};

use super::operation::{Body, Operation, Route};
use super::parameters::{DRY_RUN, FIELD_VALIDATION, PATH, Parameter};

pub(super) fn path_item(route: &Route, shared: &mut SharedParameters) -> Value {
    let operations = route.operations.iter().map(|each| (each.method, operation(each, shared)));
    let mut item: Value = operations.collect();
    if !route.parameters.is_empty() {
        item["parameters"] = shared.refer_to(&route.parameters).into();
    }
    item
}

fn operation(operation: &Operation, shared: &mut SharedParameters) -> Value {
    let mut value = operation.common.clone();
    value["consumes"] = operation.consumes.into();
    value["produces"] = operation.produces.into();
    let body = operation.body.as_ref().map(body);
    let parameters: Vec<_> =
        body.into_iter().chain(shared.refer_to(&operation.parameters)).collect();
    if !parameters.is_empty() {
        value["parameters"] = parameters.into();
    }
    for (code, reason) in operation.outcomes {
        value["responses"][code] = json!({"description": reason, "schema": operation.answer});
    }
    value["responses"]["401"] = json!({"description": "Unauthorized"});
    value
}

fn body(body: &Body) -> Value {
    let mut value = json!({"name": "body", "in": "body", "schema": body.schema});
    if body.required {
        value["required"] = true.into();
    }
    value
}

/// The parameters that are written once for the whole document.
#[derive(Default)]
pub(super) struct SharedParameters(Map<String, Value>);

impl SharedParameters {
    pub fn finish(self) -> Value {
        self.0.into()
    }

    fn refer_to(&mut self, parameters: &[&Parameter]) -> Vec<Value> {
        let refer = |&parameter: &&Parameter| {
            // kubectl looks for the first two without following references, and `path` has a namesake.
            if [&DRY_RUN, &FIELD_VALIDATION, &PATH].contains(&parameter) {
                return inline(parameter);
            }
            self.0.entry(parameter.name).or_insert_with(|| inline(parameter));
            json!({"$ref": format!("#/parameters/{}", parameter.name)})
        };
        parameters.iter().map(refer).collect()
    }
}

fn inline(parameter: &Parameter) -> Value {
    let mut value = parameter.common();
    value["type"] = parameter.r#type.into();
    value["uniqueItems"] = true.into();
    value
}
