//! The labels of Nodes that selectors should no longer use.

use openapi::view::core_v1::NodeSelectorTerm;
use openapi::view::prelude::*;

/// The labels that have been renamed: the old name, the version that deprecated it, the new name.
const RENAMED: [(&str, &str, &str); 5] = [
    ("beta.kubernetes.io/arch", "v1.14", "kubernetes.io/arch"),
    ("beta.kubernetes.io/os", "v1.14", "kubernetes.io/os"),
    ("beta.kubernetes.io/instance-type", "v1.17", "node.kubernetes.io/instance-type"),
    ("failure-domain.beta.kubernetes.io/region", "v1.17", "topology.kubernetes.io/region"),
    ("failure-domain.beta.kubernetes.io/zone", "v1.17", "topology.kubernetes.io/zone"),
];

/// The newer name of a label.
pub fn successor(label: &str) -> Option<&'static str> {
    RENAMED.into_iter().find(|(old, ..)| *old == label).map(|(.., new)| new)
}

/// Why a label is deprecated, if it is.
pub fn deprecation(label: &str) -> Option<String> {
    if let Some((_, version, new)) = RENAMED.into_iter().find(|(old, ..)| *old == label) {
        return Some(format!("deprecated since {version}; use \"{new}\" instead"));
    }
    let why = match label {
        "app.kubernetes.io/created-by" => "deprecated since v1.9",
        "scheduler.alpha.kubernetes.io/preferAvoidPods" => {
            "deprecated since v1.22; use Taints and Tolerations instead"
        }
        "node-role.kubernetes.io/master" => {
            r#"use "node-role.kubernetes.io/control-plane" instead"#
        }
        _ => return None,
    };
    Some(why.into())
}

/// The warning about a field that names a deprecated label.
pub fn key_warning(key: Text) -> Option<String> {
    deprecation(&key).map(|why| format!("{}: {key} is {why}", key.trail()))
}

pub fn term_warnings(term: NodeSelectorTerm) -> impl Iterator<Item = String> {
    term.match_expressions().iter().filter_map(|expression| key_warning(expression.key()))
}
