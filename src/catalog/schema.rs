//! What describes the fields of a kind.

use std::sync::{Arc, OnceLock};

use openapi::builtin::BuiltinType;
use openapi::managed::Definition;
use openapi::schema::{Schema, Validator};
use serde_json::Value;
use serde_json::value::RawValue;

use crate::runtime::MaybeReady;

/// A generated table of fields, or a definition's schema.
#[derive(Clone)]
pub enum ObjectSchema {
    Builtin(&'static BuiltinType),
    Custom(CustomSchema),
}

impl ObjectSchema {
    pub fn structural(&self) -> &Schema {
        match self {
            Self::Builtin(r#type) => r#type.schema(),
            Self::Custom(custom) => custom.served.schema(),
        }
    }

    /// Drops what the kind can't hold, and returns the paths of the unknown fields.
    pub fn coerce(&self, object: &mut Value) -> Result<Vec<String>, String> {
        match self {
            Self::Builtin(r#type) => r#type.normalize(object).map_err(|error| error.to_string()),
            Self::Custom(custom) => custom.served.coerce(object),
        }
    }
}

/// What a definition says of one version.
#[derive(Clone)]
pub struct CustomSchema {
    pub served: Arc<VersionSchema>,
    /// The schemas of all versions.
    pub versions: Arc<[Arc<VersionSchema>]>,
    pub translator: Arc<dyn Translator>,
    /// Labels for field selectors, such as `spec.zone`.
    pub selectable_fields: Vec<String>,
}

/// Turns a custom object into any version of its kind, and neither prunes nor defaults it.
pub trait Translator: Send + Sync {
    fn translate<'a>(&'a self, object: &'a mut Value, api_version: &'a str) -> MaybeReady<'a>;
}

impl CustomSchema {
    pub fn version(&self, api_version: &str) -> Option<&Arc<VersionSchema>> {
        self.versions.iter().find(|each| each.api_version == api_version)
    }
}

impl Definition for CustomSchema {
    fn has_version(&self, api_version: &str) -> bool {
        self.version(api_version).is_some()
    }
}

/// The schema of one version. It is compiled on first use, so that a CRD costs little until then.
pub struct VersionSchema {
    pub api_version: String,
    source: Box<RawValue>,
    compiled: OnceLock<Compiled>,
    hash: OnceLock<String>,
    has_rules: OnceLock<bool>,
}

struct Compiled {
    schema: Arc<Schema>,
    validator: Validator,
    embeds: bool,
}

impl VersionSchema {
    pub fn new(api_version: String, source: Box<RawValue>) -> Self {
        let (compiled, hash, has_rules) = Default::default();
        Self { api_version, source, compiled, hash, has_rules }
    }

    pub fn hash(&self) -> &str {
        self.hash.get_or_init(|| crate::fingerprint::fingerprint(self.source.get().as_bytes()))
    }

    /// The `openAPIV3Schema` as it was written.
    pub fn source(&self) -> Value {
        serde_json::from_str(self.source.get()).unwrap_or_default()
    }

    fn compiled(&self) -> &Compiled {
        self.compiled.get_or_init(|| {
            let mut schema = Schema::parse(&self.source()).unwrap_or_else(|error| {
                // Validation lets no such schema in. Should one be stored, prune nothing by it.
                tracing::error!(api_version = self.api_version, error, "unreadable schema");
                Schema { preserve_unknown_fields: true, ..Schema::default() }
            });
            schema.coerce_defaults();
            let embeds = schema.descendants().any(|node| node.embedded_resource);
            let schema = Arc::new(schema);
            Compiled { validator: Validator::new(schema.clone()), schema, embeds }
        })
    }

    pub fn schema(&self) -> &Schema {
        &self.compiled().schema
    }

    /// Whether its objects can hold other resources.
    pub fn embeds(&self) -> bool {
        self.compiled().embeds
    }

    fn coerce(&self, object: &mut Value) -> Result<Vec<String>, String> {
        let mut unknown = Vec::new();
        if let Some(metadata) = object.get_mut("metadata") {
            let paths = openapi::builtin::object_meta()
                .normalize(metadata)
                .map_err(|error| error.to_string())?;
            unknown.extend(paths.iter().map(|path| format!("metadata.{path}")));
        }
        unknown.extend(self.schema().prune(object));
        if self.embeds() {
            unknown
                .extend(self.schema().coerce_embedded(object).map_err(|error| error.to_string())?);
        }
        Ok(unknown)
    }

    pub fn validator(&self) -> &Validator {
        &self.compiled().validator
    }

    /// Whether its CEL rules can take long on a small object, or have yet to be compiled. Asking
    /// compiles nothing.
    pub fn has_slow_rules(&self) -> bool {
        let is_quick = self.compiled.get().is_some_and(|it| it.validator.is_known_to_be_quick());
        !is_quick
            && *self
                .has_rules
                .get_or_init(|| self.source.get().contains("x-kubernetes-validations"))
    }
}
