//! Reading a schema from JSON.

use apimachinery::go;
use std::sync::Arc;

use serde::Deserialize;
use serde_json::Value;

use super::{Additional, Schema};

impl Schema {
    /// Reads an `openAPIV3Schema`. Descriptions and unknown keywords are left behind.
    pub fn parse(json: &Value) -> Result<Self, String> {
        let mut schema = Self::default();
        schema.read(json)?;
        Ok(schema)
    }

    // Nodes are filled in place and their own keywords are read in a function apart, which keeps
    // the frames of this recursion small.
    fn read(&mut self, json: &Value) -> Result<(), String> {
        let keywords = json.as_object().ok_or("a schema must be an object")?;
        for (keyword, value) in keywords.iter().filter(|(_, value)| !value.is_null()) {
            let read = match (keyword.as_str(), value) {
                ("properties", Value::Object(properties)) => {
                    properties.iter().try_for_each(|(name, json)| {
                        let property = self.properties.entry(name.clone()).or_default();
                        Arc::make_mut(property)
                            .read(json)
                            .map_err(|error| format!("{name}: {error}"))
                    })
                }
                ("additionalProperties", Value::Object(_)) => boxed(value)
                    .map(|values| self.additional_properties = Some(Additional::Schema(values))),
                ("items", _) => boxed(value).map(|items| self.items = Some(items)),
                ("not", _) => boxed(value).map(|not| self.not = Some(not)),
                ("allOf", Value::Array(list)) => read_all(list, &mut self.all_of),
                ("anyOf", Value::Array(list)) => read_all(list, &mut self.any_of),
                ("oneOf", Value::Array(list)) => read_all(list, &mut self.one_of),
                _ => self.read_keyword(keyword, value),
            };
            read.map_err(|error| format!("{keyword}: {error}"))?;
        }
        Ok(())
    }

    fn read_keyword(&mut self, keyword: &str, value: &Value) -> Result<(), String> {
        match keyword {
            "type" | "format" | "pattern" if value == "" => Ok(()),
            "type" => set(&mut self.r#type, value),
            "format" => set(&mut self.format, value),
            "nullable" => set(&mut self.nullable, value),
            "default" => set(&mut self.default, &as_stored(value)),
            "required" => set(&mut self.required, value),
            "enum" => set(&mut self.r#enum, &as_stored(value)),
            "pattern" => set(&mut self.pattern, value),
            "minimum" => set(&mut self.minimum, value),
            "maximum" => set(&mut self.maximum, value),
            "exclusiveMinimum" => set(&mut self.exclusive_minimum, value),
            "exclusiveMaximum" => set(&mut self.exclusive_maximum, value),
            "multipleOf" => set(&mut self.multiple_of, value),
            "minLength" => set(&mut self.min_length, value),
            "maxLength" => set(&mut self.max_length, value),
            "minItems" => set(&mut self.min_items, value),
            "maxItems" => set(&mut self.max_items, value),
            "minProperties" => set(&mut self.min_properties, value),
            "maxProperties" => set(&mut self.max_properties, value),
            "x-kubernetes-int-or-string" => set(&mut self.int_or_string, value),
            "x-kubernetes-preserve-unknown-fields" => set(&mut self.preserve_unknown_fields, value),
            "x-kubernetes-embedded-resource" => set(&mut self.embedded_resource, value),
            "x-kubernetes-list-type" => set(&mut self.list_type, value),
            "x-kubernetes-list-map-keys" => set(&mut self.list_map_keys, value),
            "x-kubernetes-map-type" => set(&mut self.map_type, value),
            "x-kubernetes-validations" => set(&mut self.validations, value),
            "x-kubernetes-patch-strategy" => set(&mut self.patch_strategy, value),
            "x-kubernetes-patch-merge-key" => set(&mut self.patch_merge_key, value),
            "additionalProperties" => {
                let allowed = value.as_bool().ok_or("must be a boolean or a schema")?;
                self.additional_properties = Some(Additional::Allowed(allowed));
                Ok(())
            }
            "properties" => Err("must be an object".into()),
            "allOf" | "anyOf" | "oneOf" => Err("must be a list".into()),
            _ => Ok(()),
        }
    }
}

impl TryFrom<Value> for Schema {
    type Error = String;

    fn try_from(json: Value) -> Result<Self, String> {
        Self::parse(&json)
    }
}

fn boxed(json: &Value) -> Result<Box<Schema>, String> {
    let mut schema = Box::<Schema>::default();
    schema.read(json)?;
    Ok(schema)
}

fn read_all(list: &[Value], schemas: &mut Vec<Schema>) -> Result<(), String> {
    schemas.resize_with(list.len(), Schema::default);
    schemas.iter_mut().zip(list).try_for_each(|(schema, json)| schema.read(json))
}

/// A value as Kubernetes reads it back from storage, where `2.0` has become the integer `2`.
fn as_stored(value: &Value) -> Value {
    serde_json::from_str(&go::json(value)).unwrap_or_else(|_| value.clone())
}

fn set<'a, T: Deserialize<'a>>(field: &mut T, value: &'a Value) -> Result<(), String> {
    *field = T::deserialize(value).map_err(|error| error.to_string())?;
    Ok(())
}
