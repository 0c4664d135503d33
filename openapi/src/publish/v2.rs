//! The syntax of OpenAPI 2.0, which is also called Swagger.

use serde_json::{Map, Value, json};

use super::definitions::Definitions;
use super::parameters::{DRY_RUN, FIELD_VALIDATION, Parameter};
use super::routes::{Body, Operation, routes};
use super::{Api, Dialect, info, security_schemes};

/// The OpenAPI v2 document of all resources.
pub fn v2(apis: &[Api<'_>]) -> Value {
    let mut definitions = Definitions::new(Dialect::V2);
    let mut shared = SharedParameters::default();
    let mut paths = Map::new();
    for route in apis.iter().flat_map(|api| routes(api, &mut definitions)) {
        let mut item = json!({"parameters": shared.refer_to(&route.parameters)});
        for each in route.operations {
            let method = each.method;
            item[method] = operation(each, &mut shared);
        }
        paths.insert(route.path, item);
    }

    let mut document = json!({
        "swagger": "2.0",
        "info": info(),
        "securityDefinitions": security_schemes(),
        "security": [{"BearerToken": []}],
    });
    document["paths"] = paths.into();
    document["definitions"] = definitions.finish();
    document["parameters"] = shared.0.into();
    document
}

fn operation(operation: Operation, shared: &mut SharedParameters) -> Value {
    let mut value = operation.common;
    value["consumes"] = operation.consumes.into();
    value["produces"] = operation.produces.into();
    let body = operation.body.map(body);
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

fn body(body: Body) -> Value {
    let mut value = json!({"name": "body", "in": "body", "schema": body.schema});
    if body.required {
        value["required"] = true.into();
    }
    value
}

/// The parameters that are written once for the whole document.
#[derive(Default)]
struct SharedParameters(Map<String, Value>);

impl SharedParameters {
    fn refer_to(&mut self, parameters: &[&Parameter]) -> Vec<Value> {
        let refer = |&parameter: &&Parameter| {
            // kubectl looks for these without following references.
            if [&DRY_RUN, &FIELD_VALIDATION].contains(&parameter) {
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
