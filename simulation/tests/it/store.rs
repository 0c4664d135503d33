//! Just enough of an API server for the model's requests.

use std::collections::{BTreeMap, BTreeSet};

use autoscaling_apiserver_simulation::{Api, Kind, Refusal, Request, Time, Verb};
use serde_json::{Value, json};

pub type Key = (Kind, String, String);
pub type Admission = Box<dyn Fn(&mut Request) -> Result<(), Refusal>>;

#[derive(Default)]
pub struct Store {
    pub objects: BTreeMap<Key, Value>,
    pub changed: BTreeSet<Key>,
    pub now: Time,
    pub writes: usize,
    pub admission: Option<Admission>,
    created: usize,
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub fn key_of(object: &Value) -> Key {
    let kind = Kind::of(text(&object["apiVersion"]), text(&object["kind"])).unwrap();
    (
        kind,
        text(&object["metadata"]["namespace"]).to_owned(),
        text(&object["metadata"]["name"]).to_owned(),
    )
}

fn refusal(code: u16, message: &str) -> Refusal {
    Refusal { code, message: message.to_owned() }
}

impl Store {
    pub fn create(&mut self, mut object: Value) -> Result<Value, Refusal> {
        self.created += 1;
        let mut body = json!({});
        json_patch::merge(&mut body, &object);
        object = body;
        let meta = &mut object["metadata"];
        if meta.get("name").is_none() {
            // Backwards, so that a result that leans on the order of names shows.
            meta["name"] =
                format!("{}{:06}", text(&meta["generateName"]), 999_999 - self.created).into();
        }
        meta["uid"] = format!("uid-{}", self.created).into();
        meta["creationTimestamp"] = json!(self.now);
        meta["generation"] = 1.into();
        let key = key_of(&object);
        if self.objects.contains_key(&key) {
            return Err(refusal(409, "already exists"));
        }
        self.changed.insert(key.clone());
        self.objects.insert(key, object.clone());
        Ok(object)
    }

    pub fn patch(&mut self, key: &Key, patch: &Value) -> Result<Value, Refusal> {
        let object = self.objects.get_mut(key).ok_or_else(|| refusal(404, "not found"))?;
        let before = object.clone();
        json_patch::merge(object, patch);
        if object.get("spec") != before.get("spec") {
            object["metadata"]["generation"] =
                (before["metadata"]["generation"].as_i64().unwrap() + 1).into();
        }
        let object = object.clone();
        let meta = &object["metadata"];
        if meta["deletionGracePeriodSeconds"] == 0
            && meta["finalizers"].as_array().is_none_or(Vec::is_empty)
        {
            self.objects.remove(key);
            let owned = self
                .objects
                .iter()
                .filter(|(_, each)| each["metadata"]["ownerReferences"][0]["uid"] == meta["uid"]);
            for key in owned.map(|(key, _)| key.clone()).collect::<Vec<_>>() {
                self.delete(&key, 0)?;
            }
        }
        if object != before {
            self.changed.insert(key.clone());
        }
        Ok(object)
    }

    pub fn delete(&mut self, key: &Key, grace_seconds: i64) -> Result<Value, Refusal> {
        let deleted =
            json!({"deletionTimestamp": self.now, "deletionGracePeriodSeconds": grace_seconds});
        self.patch(key, &json!({"metadata": deleted}))
    }

    /// A patch in which conditions are merged by their type.
    fn patch_conditions(&mut self, key: &Key, mut patch: Value) -> Result<Value, Refusal> {
        let known =
            self.objects.get(key).and_then(|object| object["status"]["conditions"].as_array());
        let mut conditions = known.cloned().unwrap_or_default();
        for new in patch["status"]["conditions"].as_array().into_iter().flatten() {
            conditions.retain(|old| old["type"] != new["type"]);
            conditions.push(new.clone());
        }
        patch["status"]["conditions"] = conditions.into();
        self.patch(key, &patch)
    }
}

impl Api for Store {
    fn write(&mut self, mut request: Request) -> Result<Vec<u8>, Refusal> {
        self.writes += 1;
        self.admission.as_ref().map_or(Ok(()), |admit| admit(&mut request))?;
        let Request { verb, kind, namespace, name, subresource, body, .. } = request;
        let key = (kind, namespace.to_string(), name.to_string());
        let grace = |options: &Value| options["gracePeriodSeconds"].as_i64().unwrap_or(0);
        let stored = match (verb, subresource) {
            (Verb::Create, Some("binding")) => {
                let scheduled = json!({"conditions": [{"type": "PodScheduled", "status": "True"}], "nominatedNodeName": null});
                self.patch_conditions(
                    &key,
                    json!({"spec": {"nodeName": body["target"]["name"]}, "status": scheduled}),
                )
            }
            (Verb::Create, Some(_)) => self.delete(&key, grace(&body["deleteOptions"])),
            (Verb::Create, None) => self.create(body),
            (Verb::MergePatch, _) => self.patch(&key, &body),
            (Verb::StrategicPatch, _) => self.patch_conditions(&key, body),
            (Verb::Delete, _) => self.delete(&key, grace(&body)),
        };
        stored.map(|object| object.to_string().into_bytes())
    }
}
