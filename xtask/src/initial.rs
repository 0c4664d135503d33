//! The objects that kube-apiserver makes for itself, in the form in which we store them.

use std::thread::sleep;
use std::time::Duration;

use serde_json::Value;

use crate::Result;
use crate::reference::Reference;

const RESOURCES: [(&str, &str); 7] = [
    ("apiregistration.k8s.io", "apiservices"),
    ("flowcontrol.apiserver.k8s.io", "flowschemas"),
    ("flowcontrol.apiserver.k8s.io", "prioritylevelconfigurations"),
    ("rbac.authorization.k8s.io", "clusterrolebindings"),
    ("rbac.authorization.k8s.io", "clusterroles"),
    ("rbac.authorization.k8s.io", "rolebindings"),
    ("rbac.authorization.k8s.io", "roles"),
];

/// A line for each: its key, a tab, and its JSON with `$uid` and `$now` to be filled in.
pub fn render(reference: &Reference) -> Result<String> {
    let mut lines = String::new();
    for (group, plural) in RESOURCES {
        let mut list = settled(reference, &format!("/apis/{group}/v1/{plural}"))?;
        let kind = list["kind"].as_str().unwrap_or_default().trim_end_matches("List").to_owned();
        for object in list["items"].as_array_mut().into_iter().flatten() {
            let names = ["namespace", "name"].map(|field| object["metadata"][field].as_str());
            let name = Vec::from_iter(names.into_iter().flatten()).join("/");
            generalize(object);
            object.sort_all_objects();
            let metadata = object.as_object_mut().and_then(|fields| fields.remove("metadata"));
            let fields = format!(
                r#""metadata":{},{}"#,
                metadata.unwrap_or_default(),
                &object.to_string()[1..]
            );
            lines += &format!(
                "{group}/{plural}/{name}\t{{\"kind\":\"{kind}\",\"apiVersion\":\"{group}/v1\",{fields}\n"
            );
        }
    }
    Ok(lines)
}

/// A FlowSchema gets its status a moment after the server is ready.
fn settled(reference: &Reference, path: &str) -> Result<Value> {
    for _ in 0..300 {
        let list: Value = reference.get(path)?;
        let mut items = list["items"].as_array().into_iter().flatten();
        if list["kind"] != "FlowSchemaList"
            || items.all(|it| it["status"]["conditions"][0]["status"] == "False")
        {
            return Ok(list);
        }
        sleep(Duration::from_millis(200));
    }
    Err(format!("{path} did not settle").into())
}

fn generalize(object: &mut Value) {
    let metadata = &mut object["metadata"];
    metadata.as_object_mut().map(|fields| fields.remove("resourceVersion"));
    metadata["uid"] = "$uid".into();
    metadata["creationTimestamp"] = "$now".into();
    if let Some(managers) = metadata["managedFields"].as_array_mut() {
        managers.iter_mut().for_each(|manager| manager["time"] = "$now".into());
    }
    let conditions = object.pointer_mut("/status/conditions").and_then(Value::as_array_mut);
    conditions
        .into_iter()
        .flatten()
        .for_each(|condition| condition["lastTransitionTime"] = "$now".into());
}
