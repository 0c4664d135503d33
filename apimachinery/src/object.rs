//! Reading and editing an object that is held as JSON.

use serde_json::{Map, Value};

use crate::meta::ObjectMeta;
use crate::time::{self, Time};

/// Accessors that never panic, whatever shape the JSON has. What is missing reads as empty.
pub trait Object {
    /// The value at `path`, or null.
    fn at(&self, path: &[&str]) -> &Value;

    /// Sets the value at `path`, making the objects on the way.
    fn set(&mut self, path: &[&str], value: impl Into<Value>);

    /// Removes and returns the value at `path`.
    fn unset(&mut self, path: &[&str]) -> Option<Value>;

    /// Makes `path` the same as in `source`, also if it is missing there.
    fn copy_from(&mut self, source: &Value, path: &[&str]);

    fn text(&self, path: &[&str]) -> &str {
        self.at(path).as_str().unwrap_or_default()
    }

    fn list(&self, path: &[&str]) -> &[Value] {
        self.at(path).as_array().map_or(&[], Vec::as_slice)
    }

    fn strings(&self, path: &[&str]) -> Vec<&str> {
        self.list(path).iter().filter_map(Value::as_str).collect()
    }

    /// Sets a list, or removes it if it is empty, as Go's `omitempty` does.
    fn set_list(&mut self, path: &[&str], items: Vec<impl Into<Value>>) {
        if items.is_empty() {
            self.unset(path);
        } else {
            self.set(path, items);
        }
    }

    fn api_version(&self) -> &str {
        self.text(&["apiVersion"])
    }

    fn kind(&self) -> &str {
        self.text(&["kind"])
    }

    fn metadata(&self) -> ObjectMeta<'_> {
        ObjectMeta::of(self.at(&["metadata"]))
    }

    fn name(&self) -> &str {
        self.metadata().name()
    }

    fn namespace(&self) -> &str {
        self.metadata().namespace()
    }

    fn uid(&self) -> &str {
        self.metadata().uid()
    }

    fn resource_version(&self) -> &str {
        self.metadata().resource_version()
    }

    fn generation(&self) -> i64 {
        self.metadata().generation()
    }

    fn bump_generation(&mut self) {
        self.set(&["metadata", "generation"], self.generation().saturating_add(1));
    }

    fn annotation(&self, key: &str) -> Option<&str> {
        self.metadata().annotation(key)
    }

    fn finalizers(&self) -> Vec<&str> {
        self.metadata().finalizers().collect()
    }

    fn has_finalizer(&self, finalizer: &str) -> bool {
        self.metadata().finalizers().any(|each| each == finalizer)
    }

    /// Adds or removes one finalizer, and leaves the order of the others.
    fn set_finalizer(&mut self, finalizer: &str, present: bool) {
        if self.has_finalizer(finalizer) != present {
            let mut finalizers = self.list(&["metadata", "finalizers"]).to_vec();
            finalizers.retain(|each| each != finalizer);
            finalizers.extend(present.then(|| finalizer.into()));
            self.set_list(&["metadata", "finalizers"], finalizers);
        }
    }

    fn owner_references(&self) -> &[Value] {
        self.list(&["metadata", "ownerReferences"])
    }

    fn is_deleting(&self) -> bool {
        self.metadata().deletion_timestamp().is_some()
    }

    /// The seconds that an object which is being deleted was given to shut down.
    fn deletion_grace_period(&self) -> i64 {
        self.at(&["metadata", "deletionGracePeriodSeconds"]).as_i64().unwrap_or_default()
    }

    fn condition(&self, r#type: &str) -> Option<&Value> {
        self.list(&["status", "conditions"]).iter().find(|each| each["type"] == r#type)
    }

    /// Sets a condition. Its transition time moves only when its status does.
    fn set_condition(&mut self, r#type: &str, holds: bool, reason: &str, message: &str, now: Time) {
        let status = if holds { "True" } else { "False" };
        let since = match self.condition(r#type) {
            Some(old) if old["status"] == status => old["lastTransitionTime"].clone(),
            _ => time::format(now).into(),
        };
        let condition = serde_json::json!({
            "type": r#type, "status": status, "lastTransitionTime": since,
            "reason": reason, "message": message,
        });
        let mut conditions = self.list(&["status", "conditions"]).to_vec();
        match conditions.iter_mut().find(|each| each["type"] == r#type) {
            Some(old) => *old = condition,
            None => conditions.push(condition),
        }
        self.set(&["status", "conditions"], conditions);
    }
}

impl Object for Value {
    fn at(&self, path: &[&str]) -> &Value {
        path.iter().fold(self, |value, key| &value[*key])
    }

    fn set(&mut self, path: &[&str], value: impl Into<Value>) {
        let slot = path.iter().fold(self, |parent, key| {
            if !parent.is_object() {
                *parent = Map::new().into();
            }
            &mut parent[*key]
        });
        *slot = value.into();
    }

    fn unset(&mut self, path: &[&str]) -> Option<Value> {
        let (last, parents) = path.split_last()?;
        let parent = parents.iter().try_fold(self, |value, key| value.get_mut(*key))?;
        parent.as_object_mut()?.remove(*last)
    }

    fn copy_from(&mut self, source: &Value, path: &[&str]) {
        match path.iter().try_fold(source, |value, key| value.get(*key)) {
            Some(value) => self.set(path, value.clone()),
            None => drop(self.unset(path)),
        }
    }
}
