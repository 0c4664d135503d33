//! Each default must be a value that its own node would take unchanged.

use apimachinery::field::{FieldError, FieldPath};
use apimachinery::go;
use serde_json::{Value, json};

use crate::crd::props::Props;
use crate::embedded::surround;
use crate::schema::{Keywords, Patterns, RESOURCE_FIELDS, Schema, rules};

pub(super) fn check(root: &Schema, path: &FieldPath<'_>) -> Vec<FieldError> {
    let mut check = Check { patterns: Patterns::of(root), errors: Vec::new() };
    check.visit(root, true, None, path);
    check.errors
}

/// `root` with the embedded resources in its defaults coerced, if that changes any. A default within
/// the `metadata` of a resource stays as it is, and so does one that validation will refuse.
pub(in crate::crd) fn with_coerced_defaults(root: Props) -> Option<Value> {
    fn coerce(schema: &Schema, is_resource: bool, json: &mut Value) {
        if let Some(slot) = json.get_mut("default") {
            let mut default = slot.clone();
            if schema.coerce(&mut default, is_resource, &FieldPath::EMPTY, &mut Vec::new()).is_ok()
            {
                *slot = default;
            }
        }
        if let Some((items, json)) = schema.items.as_ref().zip(json.get_mut("items")) {
            coerce(items, items.embedded_resource, json);
        }
        for (name, property) in &schema.properties {
            if !(is_resource && RESOURCE_FIELDS.contains(&name.as_str())) {
                coerce(property, property.embedded_resource, &mut json["properties"][name]);
            }
        }
    }
    root.descendants().find(|node| node.embedded_resource())?;
    let mut coerced = root.json().clone();
    coerce(&Schema::parse(&coerced).ok()?, true, &mut coerced);
    (coerced != *root.json()).then_some(coerced)
}

/// A place within the `apiVersion`, `kind` or `metadata` of a resource.
#[derive(Clone, Copy)]
struct InMeta<'a> {
    resource: &'a Schema,
    path: FieldPath<'a>,
}

struct Check {
    patterns: Patterns,
    errors: Vec<FieldError>,
}

impl Check {
    fn visit(
        &mut self,
        node: &Schema,
        is_root: bool,
        meta: Option<InMeta<'_>>,
        path: &FieldPath<'_>,
    ) {
        let is_resource = is_root || node.embedded_resource;
        let meta = meta.filter(|_| !is_resource);
        if let Some(default) = &node.default {
            self.default(node, is_resource, default, meta, &path.field("default"));
        }
        if let Some(items) = &node.items {
            let meta = meta.as_ref().map(|meta| InMeta { path: meta.path.index(0), ..*meta });
            self.visit(items, false, meta, &path.field("items"));
        }
        for (name, property) in &node.properties {
            let meta = if is_resource && RESOURCE_FIELDS.contains(&name.as_str()) {
                Some(InMeta { resource: node, path: FieldPath::EMPTY.field(name) })
            } else {
                meta.as_ref().map(|meta| InMeta { path: meta.path.field(name), ..*meta })
            };
            self.visit(property, false, meta, &path.field("properties").key(name));
        }
    }

    fn default(
        &mut self,
        node: &Schema,
        is_resource: bool,
        default: &Value,
        meta: Option<InMeta<'_>>,
        path: &FieldPath<'_>,
    ) {
        let mut errors = if let Some(meta) = meta {
            metadata_fault(default, meta, path).into_iter().collect()
        } else {
            if !node.prune_value(&mut default.clone(), is_resource).is_empty() {
                let detail = "must not have unknown fields";
                self.errors.push(FieldError::invalid(*path, default.clone(), detail));
            }
            resource_faults(node, is_resource, default.clone(), path)
        };
        let base = &path.to_string();
        if errors.is_empty() {
            let keywords = Keywords { patterns: &self.patterns, base, is_default: true };
            errors = keywords.check(node, default, None);
        }
        if errors.is_empty() {
            errors = rules::check_default(node, default, base);
        }
        self.errors.append(&mut errors);
    }
}

fn resource_faults(
    node: &Schema,
    is_resource: bool,
    mut value: Value,
    path: &FieldPath<'_>,
) -> Vec<FieldError> {
    match node.coerce(&mut value, is_resource, path, &mut Vec::new()) {
        Ok(()) => node.embedded_faults(&value, is_resource, path),
        Err(error) => vec![error],
    }
}

/// Judges a default in `metadata` by a resource that has nothing else.
fn metadata_fault(default: &Value, meta: InMeta<'_>, path: &FieldPath<'_>) -> Option<FieldError> {
    let mut resource = json!({"apiVersion": "validation/v1", "kind": "Validation"});
    if let Value::Object(fields) = surround(default.clone(), &meta.path) {
        fields.into_iter().for_each(|(name, value)| resource[name] = value);
    }
    let faults = resource_faults(meta.resource, true, resource, &FieldPath::EMPTY);
    let faults: Vec<_> = faults.iter().map(ToString::to_string).collect();
    let detail = format!("must result in valid metadata: {}", go::aggregate(&faults));
    (!faults.is_empty()).then(|| FieldError::invalid(*path, default.clone(), detail))
}
