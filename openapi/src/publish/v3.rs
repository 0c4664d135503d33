//! The syntax of OpenAPI 3.0.

use serde_json::{Value, json};

use super::operation::{Operation, Route};
use super::parameters::Parameter;

pub(super) fn path_item(route: &Route) -> Value {
    let mut item: Value =
        route.operations.iter().map(|each| (each.method, operation(each))).collect();
    if !route.parameters.is_empty() {
        item["parameters"] = parameters(&route.parameters);
    }
    item
}

fn operation(operation: &Operation) -> Value {
    let mut value = operation.common.clone();
    if !operation.parameters.is_empty() {
        value["parameters"] = parameters(&operation.parameters);
    }
    if let Some(body) = &operation.body {
        value["requestBody"]["content"] = content(operation.consumes, &body.schema);
        if body.required {
            value["requestBody"]["required"] = true.into();
        }
    }
    for (code, reason) in operation.outcomes {
        let content = content(operation.produces, &operation.answer);
        value["responses"][code] = json!({"description": reason, "content": content});
    }
    value["responses"]["401"] = json!({"description": "Unauthorized"});
    value
}

fn content(media_types: &[&str], schema: &Value) -> Value {
    media_types.iter().map(|media_type| (*media_type, json!({"schema": schema}))).collect()
}

fn parameters(parameters: &[&Parameter]) -> Value {
    let render = |parameter: &&Parameter| {
        let mut value = parameter.common();
        value["schema"] = json!({"type": parameter.r#type, "uniqueItems": true});
        value
    };
    parameters.iter().map(render).collect()
}
