//! Typed views of an object's `metadata`, which is held as JSON. What is missing reads as empty.

use std::convert::identity;

use serde_json::Value;

/// Declares views, each with the readers of its fields.
macro_rules! views {
    ($a:lifetime $($(#[$doc:meta])* $view:ident {
        $($name:ident: $of:ty = $read:ident($field:literal),)*
    })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy)]
        pub struct $view<$a>(&$a Value);

        impl<$a> $view<$a> {
            pub fn of(value: &$a Value) -> Self {
                Self(value)
            }

            $(pub fn $name(self) -> $of {
                $read(&self.0[$field])
            })*
        }
    )*};
}

views! { 'a
    /// The `metadata` of any object.
    ObjectMeta {
        name: &'a str = text("name"),
        generate_name: &'a str = text("generateName"),
        namespace: &'a str = text("namespace"),
        uid: &'a str = text("uid"),
        resource_version: &'a str = text("resourceVersion"),
        generation: i64 = integer("generation"),
        creation_timestamp: Option<&'a str> = optional_text("creationTimestamp"),
        deletion_timestamp: Option<&'a str> = optional_text("deletionTimestamp"),
        deletion_grace_period_seconds: Option<i64> = optional_integer("deletionGracePeriodSeconds"),
        labels: impl Iterator<Item = (&'a str, &'a str)> = entries("labels"),
        annotations: impl Iterator<Item = (&'a str, &'a str)> = entries("annotations"),
        finalizers: impl Iterator<Item = &'a str> = texts("finalizers"),
        owner_references: impl Iterator<Item = OwnerReference<'a>> = owners("ownerReferences"),
        managed_fields: impl Iterator<Item = ManagedFieldsEntry<'a>> = managers("managedFields"),
    }

    /// An item of `ownerReferences`.
    OwnerReference {
        api_version: &'a str = text("apiVersion"),
        kind: &'a str = text("kind"),
        name: &'a str = text("name"),
        uid: &'a str = text("uid"),
        controller: Option<bool> = optional_flag("controller"),
        block_owner_deletion: Option<bool> = optional_flag("blockOwnerDeletion"),
    }

    /// An item of `managedFields`.
    ManagedFieldsEntry {
        manager: &'a str = text("manager"),
        operation: &'a str = text("operation"),
        api_version: &'a str = text("apiVersion"),
        time: Option<&'a str> = optional_text("time"),
        fields_type: &'a str = text("fieldsType"),
        fields_v1: &'a Value = identity("fieldsV1"),
        subresource: &'a str = text("subresource"),
    }
}

impl<'a> ObjectMeta<'a> {
    pub fn annotation(self, key: &str) -> Option<&'a str> {
        self.0["annotations"][key].as_str()
    }
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn integer(value: &Value) -> i64 {
    value.as_i64().unwrap_or_default()
}

fn optional_text(value: &Value) -> Option<&str> {
    value.as_str()
}

fn optional_integer(value: &Value) -> Option<i64> {
    value.as_i64()
}

fn optional_flag(value: &Value) -> Option<bool> {
    value.as_bool()
}

fn entries(map: &Value) -> impl Iterator<Item = (&str, &str)> {
    map.as_object().into_iter().flatten().map(|(key, value)| (key.as_str(), text(value)))
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn texts(list: &Value) -> impl Iterator<Item = &str> {
    items(list).filter_map(Value::as_str)
}

fn owners(list: &Value) -> impl Iterator<Item = OwnerReference<'_>> {
    items(list).map(OwnerReference)
}

fn managers(list: &Value) -> impl Iterator<Item = ManagedFieldsEntry<'_>> {
    items(list).map(ManagedFieldsEntry)
}
