//! JSON Patch and merge patch, as Kubernetes applies them.
//!
//! It departs from the RFCs in ways that clients have come to rely on, so a conforming library
//! would not do: a missing key reads as null, `replace` adds one, indices may be negative, and a
//! merge patch drops nulls inside the lists that it adds.

use serde_json::{Map, Value};

use super::json::{MAX_DEPTH, depth, room_after};
use super::type_mismatch;
use crate::ApiError;
use crate::go::json_kind;

const MAX_OPERATIONS: usize = 10_000;
const MAX_COPIED_BYTES: usize = 3 << 20;

/// Applies a merge patch.
pub fn merge(target: &mut Value, patch: &Value) {
    match (target, patch) {
        (Value::Object(fields), Value::Object(changes)) => {
            for (key, change) in changes {
                if change.is_null() {
                    fields.remove(key);
                } else {
                    merge(fields.entry(key).or_insert(Value::Null), change);
                }
            }
        }
        (target, patch) => {
            let replaces_object = target.is_object();
            *target = patch.clone();
            if !replaces_object {
                drop_null_fields(target);
            }
        }
    }
}

fn drop_null_fields(value: &mut Value) {
    match value {
        Value::Object(fields) => {
            fields.retain(|_, field| !field.is_null());
            fields.values_mut().for_each(drop_null_fields);
        }
        Value::Array(items) => items.iter_mut().for_each(drop_null_fields),
        _ => {}
    }
}

/// A JSON Patch.
#[derive(Debug)]
pub struct JsonPatch(Vec<Value>);

impl JsonPatch {
    /// Whether it may add more than `bytes`. A few copies can double a document again and again.
    pub fn may_grow_beyond(&self, bytes: usize) -> bool {
        let room = |room, operation: &Value| {
            room_after(operation, room).filter(|_| operation["op"] != "copy")
        };
        self.0.iter().try_fold(bytes, room).is_none()
    }

    pub fn new(document: Value) -> Result<Self, ApiError> {
        let malformed = |found: &Value, go_type| {
            ApiError::bad_request(format!(
                "error decoding patch: {}",
                type_mismatch(found, go_type)
            ))
        };
        let operations = match document {
            Value::Array(operations) => operations,
            Value::Null => Vec::new(),
            other => return Err(malformed(&other, "[]handlers.jsonPatchOp")),
        };
        if let Some(other) = operations.iter().find(|each| !each.is_object() && !each.is_null()) {
            return Err(malformed(other, "handlers.jsonPatchOp"));
        }
        for field in ["op", "path", "from"] {
            let mut values = operations.iter().map(|operation| &operation[field]);
            if let Some(other) = values.find(|each| !each.is_string() && !each.is_null()) {
                let place = format!("Go struct field jsonPatchOp.{field} of type string");
                return Err(ApiError::bad_request(format!(
                    "error decoding patch: json: cannot unmarshal {} into {place}",
                    json_kind(other)
                )));
            }
        }
        if operations.len() > MAX_OPERATIONS {
            let count = operations.len();
            let limit = format!(
                "The allowed maximum operations in a JSON patch is {MAX_OPERATIONS}, got {count}"
            );
            return Err(ApiError::too_large(limit));
        }
        Ok(Self(operations))
    }

    /// The paths of keys that mean nothing in an operation, such as `[0].values`.
    pub fn unknown_fields(&self) -> impl Iterator<Item = String> {
        self.0.iter().enumerate().flat_map(|(index, operation)| {
            let keys = operation.as_object().into_iter().flat_map(Map::keys);
            let unknown =
                keys.filter(|key| !matches!(key.as_str(), "op" | "path" | "from" | "value"));
            unknown.map(move |key| format!("[{index}].{key}"))
        })
    }

    pub fn apply(&self, document: &mut Value) -> Result<(), ApiError> {
        let mut run = Run { document, copied: 0, exceeded: None };
        match self.0.iter().try_for_each(|operation| run.step(operation)) {
            Some(()) => Ok(()),
            // Upstream doesn't say which operation failed, and clients match on its words.
            None => Err(run.exceeded.map_or_else(|| ApiError::generic(422), ApiError::too_large)),
        }
    }

    /// `apply`, with the fault as the author of a webhook is told it.
    pub fn apply_or_explain(&self, document: &mut Value) -> Result<(), String> {
        let mut run = Run { document, copied: 0, exceeded: None };
        match self.0.iter().find(|operation| run.step(operation).is_none()) {
            None => Ok(()),
            Some(failed) => Err(run.exceeded.take().unwrap_or_else(|| run.explain(failed))),
        }
    }
}

struct Run<'a> {
    document: &'a mut Value,
    copied: usize,
    /// The limit that stopped the patch.
    exceeded: Option<String>,
}

impl Run<'_> {
    fn step(&mut self, operation: &Value) -> Option<()> {
        let (path, value) = (operation["path"].as_str()?, &operation["value"]);
        match operation["op"].as_str()? {
            "test" => (self.get(path)? == value).then_some(()),
            "add" => self.add(path, value.clone()),
            "remove" => self.remove(path).map(drop),
            "replace" if path.is_empty() => {
                value.is_object().then(|| *self.document = value.clone())
            }
            "replace" => {
                self.get(path)?;
                self.remove(path);
                self.add(path, value.clone())
            }
            "move" => {
                let from = operation["from"].as_str()?;
                // Only a move that goes deeper has to walk the value, so only that one counts.
                let moved = self.remove(from)?;
                if levels(path) <= levels(from) {
                    return self.insert(path, moved);
                }
                self.add_copy(path, moved)
            }
            "copy" => {
                let copy = self.get(operation["from"].as_str()?)?.clone();
                self.add_copy(path, copy)
            }
            _ => None,
        }
    }

    fn explain(&mut self, operation: &Value) -> String {
        let [op, path] = ["op", "path"].map(|key| operation[key].as_str().unwrap_or("unknown"));
        let missing = |path| {
            format!("{op} operation does not apply: doc is missing path: {path}: missing value")
        };
        match (op, self.parent(path)) {
            ("test", Some(_)) => format!("testing value {path} failed: test failed"),
            ("remove", Some((Value::Object(_), key))) => format!(
                "error in remove for path: '{path}': Unable to remove nonexistent key: {key}: missing value"
            ),
            ("add" | "remove", _) => missing(format!(r#""{path}""#)),
            ("replace" | "move" | "copy" | "test", _) => missing(path.to_owned()),
            _ => format!("Unexpected kind: {op}"),
        }
    }

    fn parent(&mut self, path: &str) -> Option<(&mut Value, String)> {
        let unescape = |token: &str| token.replace("~1", "/").replace("~0", "~");
        let (parents, last) = path.rsplit_once('/')?;
        let parent =
            parents.split('/').skip(1).try_fold(
                &mut *self.document,
                |value, token| match value {
                    Value::Array(items) => index(token, items.len()).map(|at| &mut items[at]),
                    other => other.get_mut(unescape(token)),
                },
            )?;
        Some((parent, unescape(last)))
    }

    fn get(&mut self, path: &str) -> Option<&Value> {
        if path.is_empty() {
            return Some(self.document);
        }
        match self.parent(path)? {
            (Value::Object(fields), key) => Some(fields.get(&key).unwrap_or(&Value::Null)),
            (Value::Array(items), key) => items.get(index(&key, items.len())?),
            _ => None,
        }
    }

    fn remove(&mut self, path: &str) -> Option<Value> {
        match self.parent(path)? {
            (Value::Object(fields), key) => fields.remove(&key),
            (Value::Array(items), key) => Some(items.remove(index(&key, items.len())?)),
            _ => None,
        }
    }

    fn add_copy(&mut self, path: &str, value: Value) -> Option<()> {
        self.copied += value.to_string().len();
        if self.copied > MAX_COPIED_BYTES {
            self.exceeded = Some(format!("a JSON patch may copy at most {MAX_COPIED_BYTES} bytes"));
            return None;
        }
        self.add(path, value)
    }

    fn add(&mut self, path: &str, value: Value) -> Option<()> {
        if levels(path) + depth(&value) > MAX_DEPTH {
            self.exceeded = Some(format!("an object may nest at most {MAX_DEPTH} levels deep"));
            return None;
        }
        self.insert(path, value)
    }

    fn insert(&mut self, path: &str, value: Value) -> Option<()> {
        match self.parent(path)? {
            (Value::Object(fields), key) => drop(fields.insert(key, value)),
            (Value::Array(items), key) if key == "-" => items.push(value),
            (Value::Array(items), key) => items.insert(index(&key, items.len() + 1)?, value),
            _ => return None,
        }
        Some(())
    }
}

fn levels(path: &str) -> usize {
    path.matches('/').count()
}

/// An index below `len`. A negative one counts from the end.
fn index(token: &str, len: usize) -> Option<usize> {
    let number: isize = token.parse().ok()?;
    usize::try_from(number).ok().or_else(|| len.checked_add_signed(number)).filter(|&at| at < len)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn patched(patch: Value) -> Result<Value, u16> {
        let mut document = json!({"a": [1, 2], "b/": {"c": 3}});
        JsonPatch::new(patch)
            .and_then(|patch| patch.apply(&mut document))
            .map_err(|error| error.code())?;
        Ok(document)
    }

    #[test]
    fn operations_follow_kubernetes() {
        for (operation, pointer, expected) in [
            (json!({"op": "add", "path": "/a/-1", "value": 9}), "/a", json!([1, 2, 9])),
            (json!({"op": "add", "path": "/a/0", "value": 9}), "/a", json!([9, 1, 2])),
            (json!({"op": "remove", "path": "/a/-1"}), "/a", json!([1])),
            (json!({"op": "replace", "path": "/a/-1", "value": 9}), "/a", json!([1, 9])),
            (json!({"op": "replace", "path": "/new", "value": 9}), "/new", json!(9)),
            (json!({"op": "move", "from": "/b~1/c", "path": "/a/-"}), "/a", json!([1, 2, 3])),
            (json!({"op": "copy", "from": "/missing", "path": "/a"}), "/a", json!(null)),
            (json!({"op": "test", "path": "/missing", "value": null}), "/a", json!([1, 2])),
        ] {
            assert_eq!(patched(json!([operation])).unwrap().pointer(pointer), Some(&expected));
        }
        for operation in [
            json!({"op": "add", "path": "/a/3", "value": 9}),
            json!({"op": "add", "path": "", "value": {}}),
            json!({"op": "replace", "path": "/a/2", "value": 9}),
            json!({"op": "remove", "path": "/a/-3"}),
            json!({"op": "test", "path": "/missing/deeper", "value": null}),
            json!({"op": "unheard-of", "path": "/a"}),
        ] {
            assert_eq!(patched(json!([operation])), Err(422));
        }
    }

    #[test]
    fn growth_is_bounded() {
        let doubling = json!({"op": "copy", "from": "/a", "path": "/a/-"});
        assert_eq!(patched(vec![doubling; 50].into()), Err(413));
        let wrap = [
            json!({"op": "add", "path": "/new", "value": {}}),
            json!({"op": "move", "from": "/a", "path": "/new/a"}),
            json!({"op": "move", "from": "/new", "path": "/a"}),
        ];
        assert_eq!(patched(wrap.iter().cycle().take(900).cloned().collect()), Err(413));
        assert_eq!(patched(vec![json!({}); MAX_OPERATIONS + 1].into()), Err(413));
    }

    #[test]
    fn a_merge_drops_nulls_inside_new_lists() {
        let mut document = json!({"a": 1, "b": {"c": 2, "d": 3}});
        merge(&mut document, &json!({"a": [{"x": null}, null], "b": {"c": null}}));
        assert_eq!(document, json!({"a": [{}, null], "b": {"d": 3}}));
    }
}
