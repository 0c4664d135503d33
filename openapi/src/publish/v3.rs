//! The syntax of OpenAPI 3.0.

use serde_json::{Map, Value, json};

use super::definitions::Definitions;
use super::parameters::Parameter;
use super::routes::{Operation, routes};
use super::{Api, Dialect, info, security_schemes};

/// The OpenAPI v3 document of the resources of one group version.
pub fn v3(apis: &[Api<'_>]) -> Value {
    let mut definitions = Definitions::new(Dialect::V3);
    let mut paths = Map::new();
    for route in apis.iter().flat_map(|api| routes(api, &mut definitions)) {
        let mut item = json!({"parameters": parameters(&route.parameters)});
        for each in route.operations {
            let method = each.method;
            item[method] = operation(each);
        }
        paths.insert(route.path, item);
    }

    let mut document = json!({"openapi": "3.0.0"});
    document["paths"] = paths.into();
    document["components"]["schemas"] = definitions.finish();
    if apis.iter().all(Api::is_custom) {
        document["info"] = json!({"title": "Kubernetes CRD Swagger", "version": "v0.1.0"});
    } else {
        document["info"] = info();
        document["components"]["securitySchemes"] = security_schemes();
    }
    document
}

fn operation(operation: Operation) -> Value {
    let mut value = operation.common;
    if !operation.parameters.is_empty() {
        value["parameters"] = parameters(&operation.parameters);
    }
    if let Some(body) = operation.body {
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
