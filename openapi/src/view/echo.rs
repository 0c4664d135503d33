//! A value as the message of a fault shows it.
//!
//! Upstream validates its internal structs and prints them as JSON. Those have no tags, so they show
//! every field under its Go name. Only the structs that all groups share look as clients know them.

use apimachinery::go;
use serde_json::Value;

use super::core_v1::{PodSecurityContext, PodSpec, Volume};
use super::read::Struct;
use crate::builtin::model::META_PACKAGE;
use crate::builtin::rows::{BuiltinType, Form, Ty};

pub(super) fn render(value: &Value, ty: Ty, is_pointer: bool) -> String {
    match (ty.form(), value) {
        (Form::Text, Value::String(text)) => go::quote(text),
        _ => json(value, ty, is_pointer),
    }
}

fn json(value: &Value, ty: Ty, is_pointer: bool) -> String {
    let member = |name: &str, json: String| format!("{}:{json}", go::json(&name.into()));
    let join = |parts: Vec<String>| parts.join(",");
    match (ty.form(), value) {
        (Form::Bytes, Value::Null) => go::json(value),
        (_, Value::Null) if is_pointer => go::json(value),
        (Form::Struct(t), _) => {
            let members =
                members(value, t.get()).into_iter().map(|(name, json)| member(name, json));
            format!("{{{}}}", join(members.collect()))
        }
        (Form::List(item), Value::Array(items)) => {
            format!("[{}]", join(items.iter().map(|value| json(value, item, false)).collect()))
        }
        (Form::Map(entry), Value::Object(entries)) => {
            let mut entries: Vec<_> = entries.iter().collect();
            entries.sort_by_key(|(key, _)| *key);
            let entries = entries.iter().map(|(key, value)| member(key, json(value, entry, false)));
            format!("{{{}}}", join(entries.collect()))
        }
        (_, Value::Null) => go::json(&ty.normalized(Value::Null)),
        _ => go::json(value),
    }
}

/// The names and values that Go prints for a struct.
fn members(value: &Value, t: &BuiltinType) -> Vec<(&'static str, String)> {
    let is_tagged = t.package.is(META_PACKAGE);
    let mut shown = Vec::new();
    for field in t.fields() {
        let given = &value[field.name.text()];
        match field.ty.form() {
            Form::Struct(embedded) if !is_tagged && field.go_name.is("ObjectMeta") => {
                shown.extend(members(given, embedded.get()));
            }
            _ if is_tagged && value.get(field.name.text()).is_none() => {}
            _ => {
                let name = if is_tagged { field.name } else { field.go_name };
                shown.push((name.text(), json(given, field.ty, field.is_pointer())));
            }
        }
    }
    if t.id.0 == PodSpec::ID {
        as_internal_pod_spec(&mut shown);
    } else if t.id.0 == PodSecurityContext::ID {
        place(&mut shown, "FSGroupChangePolicy", "Sysctls");
    } else if t.id.0 == Volume::ID {
        place(&mut shown, "Quobyte", "FlexVolume");
    }
    shown
}

fn take(shown: &mut Vec<(&'static str, String)>, name: &str) -> Option<(&'static str, String)> {
    Some(shown.remove(shown.iter().position(|(each, _)| *each == name)?))
}

/// Moves a member to just before another.
fn place(shown: &mut Vec<(&'static str, String)>, name: &str, before: &str) {
    if let Some(member) = take(shown, name) {
        let at = shown.iter().position(|(each, _)| *each == before);
        shown.insert(at.unwrap_or(shown.len()), member);
    }
}

/// The internal struct has another order, and keeps the host's namespaces in the security context.
fn as_internal_pod_spec(shown: &mut Vec<(&'static str, String)>) {
    take(shown, "DeprecatedServiceAccount");
    place(shown, "SetHostnameAsFQDN", "Affinity");
    place(shown, "PreemptionPolicy", "DNSConfig");
    place(shown, "Overhead", "EnableServiceLinks");
    let moved = ["HostNetwork", "HostPID", "HostIPC", "ShareProcessNamespace", "HostUsers"];
    let moved = moved.into_iter().filter_map(|name| take(shown, name));
    let moved: Vec<_> = moved.map(|(name, json)| format!("\"{name}\":{json},")).collect();
    if let Some((_, context)) = shown.iter_mut().find(|(name, _)| *name == "SecurityContext") {
        *context = context.replacen('{', &format!("{{{}", moved.concat()), 1);
    }
}
