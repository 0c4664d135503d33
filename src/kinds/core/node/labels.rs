//! The labels of Nodes that selectors should no longer use.

use openapi::view::core_v1::NodeSelectorTerm;
use openapi::view::prelude::*;

/// Why a label is deprecated, if it is.
pub fn deprecation(label: &str) -> Option<&'static str> {
    Some(match label {
        "beta.kubernetes.io/arch" => r#"deprecated since v1.14; use "kubernetes.io/arch" instead"#,
        "beta.kubernetes.io/os" => r#"deprecated since v1.14; use "kubernetes.io/os" instead"#,
        "failure-domain.beta.kubernetes.io/region" => {
            r#"deprecated since v1.17; use "topology.kubernetes.io/region" instead"#
        }
        "failure-domain.beta.kubernetes.io/zone" => {
            r#"deprecated since v1.17; use "topology.kubernetes.io/zone" instead"#
        }
        "beta.kubernetes.io/instance-type" => {
            r#"deprecated since v1.17; use "node.kubernetes.io/instance-type" instead"#
        }
        "app.kubernetes.io/created-by" => "deprecated since v1.9",
        "scheduler.alpha.kubernetes.io/preferAvoidPods" => {
            "deprecated since v1.22; use Taints and Tolerations instead"
        }
        "node-role.kubernetes.io/master" => {
            r#"use "node-role.kubernetes.io/control-plane" instead"#
        }
        _ => return None,
    })
}

/// The warning about a field that names a deprecated label.
pub fn key_warning(key: Text) -> Option<String> {
    deprecation(&key).map(|why| format!("{}: {key} is {why}", key.trail()))
}

pub fn term_warnings(term: NodeSelectorTerm) -> impl Iterator<Item = String> {
    term.match_expressions().iter().filter_map(|expression| key_warning(expression.key()))
}
