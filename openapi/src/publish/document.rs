//! A document that grows by one resource at a time.
//!
//! Each path and definition becomes text as soon as it is made. As one tree of values, a document
//! would take thirty times its size.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::definitions::{Definitions, Texts, text};
use super::routes::routes;
use super::v2::{self, SharedParameters};
use super::{Api, Dialect, v3};

/// An OpenAPI document.
pub struct Document {
    definitions: Definitions,
    paths: Texts,
    parameters: SharedParameters,
    has_builtin: bool,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Member {
    Value(Value),
    Texts(Texts),
    Text(Box<RawValue>),
}

impl Document {
    /// Begins the OpenAPI v2 document of all resources.
    pub fn v2() -> Self {
        Self::new(Dialect::V2)
    }

    /// Begins the OpenAPI v3 document of one group version.
    pub fn v3() -> Self {
        Self::new(Dialect::V3)
    }

    fn new(dialect: Dialect) -> Self {
        Self {
            definitions: Definitions::new(dialect),
            paths: Texts::new(),
            parameters: SharedParameters::default(),
            has_builtin: false,
        }
    }

    /// Adds the paths of a resource, and the definitions that they refer to.
    pub fn add(&mut self, api: &Api<'_>) {
        self.has_builtin |= !api.is_custom();
        for route in routes(api, &mut self.definitions) {
            let item = match self.definitions.dialect {
                Dialect::V2 => v2::path_item(&route, &mut self.parameters),
                Dialect::V3 => v3::path_item(&route),
            };
            self.paths.insert(route.path, text(&item));
        }
    }

    /// The document as JSON.
    pub fn finish(self) -> Vec<u8> {
        let schemes = Member::Value(json!({"BearerToken": {
            "description": "A token, sent as \"Bearer <token>\".",
            "type": "apiKey",
            "name": "authorization",
            "in": "header",
        }}));
        let mut info = json!({"title": "Kubernetes", "version": "1.34"});
        let mut document = BTreeMap::from([("paths", Member::Texts(self.paths))]);
        let (dialect, schemas) =
            (self.definitions.dialect, Member::Texts(self.definitions.finish()));
        match dialect {
            Dialect::V2 => document.extend([
                ("swagger", Member::Value("2.0".into())),
                ("definitions", schemas),
                ("parameters", Member::Value(self.parameters.finish())),
                ("securityDefinitions", schemes),
                ("security", Member::Value(json!([{"BearerToken": []}]))),
            ]),
            Dialect::V3 => {
                let mut components = BTreeMap::from([("schemas", schemas)]);
                if self.has_builtin {
                    components.insert("securitySchemes", schemes);
                } else {
                    info = json!({"title": "Kubernetes CRD Swagger", "version": "v0.1.0"});
                }
                document.insert("openapi", Member::Value("3.0.0".into()));
                document.insert("components", Member::Text(text(&components)));
            }
        }
        document.insert("info", Member::Value(info));
        String::from(Box::<str>::from(text(&document))).into_bytes()
    }
}
