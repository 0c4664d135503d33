//! A client may send any `fieldsV1`, and updates and applies must then work on what was kept.
#![no_main]

use std::sync::LazyLock;

use openapi::managed::FieldManager;
use openapi::schema::Schema;
use serde_json::{Value, json};

static SCHEMA: LazyLock<Schema> = LazyLock::new(|| {
    let item = json!({"type": "object", "properties": {"k": {"type": "string"}, "v": {"type": "integer"}}});
    let schema = json!({"type": "object", "properties": {
        "m": {"type": "array", "x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["k"], "items": item},
        "s": {"type": "array", "x-kubernetes-list-type": "set", "items": {"type": "string"}},
        "o": {"type": "object", "x-kubernetes-preserve-unknown-fields": true},
    }});
    Schema::parse(&schema).expect("the schema is valid")
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // Any other text is one element of a path, which has a syntax of its own.
    let fields = serde_json::from_slice(bytes)
        .unwrap_or_else(|_| json!({"f:m": {String::from_utf8_lossy(bytes): {}}}));
    write_with(fields);
});

fn write_with(fields: Value) {
    let manager = FieldManager {
        schema: &SCHEMA,
        api_version: "example.com/v1",
        subresource: "",
        reset_fields: &[],
        definition: None,
        versions: None,
        is_view_of_custom: false,
        now: "2025-01-01T00:00:00Z",
    };
    let bare = json!({"apiVersion": "example.com/v1", "kind": "Thing", "metadata": {"name": "a", "uid": "u"}});
    let mut live = bare.clone();
    (live["m"], live["s"], live["o"]) =
        (json!([{"k": "a", "v": 1}]), json!(["a"]), json!({"a": {"b": 1}}));
    let mut object = live.clone();
    object["metadata"]["managedFields"] = json!([{
        "manager": "first",
        "operation": "Apply",
        "apiVersion": "example.com/v1",
        "fieldsType": "FieldsV1",
        "fieldsV1": fields,
    }]);
    manager.update(&live, &mut object, "updater");

    let _ = manager.apply(&object, &bare, "first", false);
    live["m"][0]["v"] = 2.into();
    let _ = manager.apply(&object, &live, "second", false);
    manager.apply(&object, &live, "second", true).expect("a forced apply of a valid object works");
}
