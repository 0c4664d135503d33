//! Where a Pod may run: selectors, taints, affinity and spread.

use serde::{Deserialize, Serialize};

use crate::names::{Labels, Name};
use crate::time::Time;

/// A `LabelSelector`. The empty one matches everything.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Selector {
    pub match_labels: Labels,
    pub match_expressions: Vec<Requirement>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Deserialize, Serialize)]
pub(crate) struct Requirement {
    pub key: Name,
    pub operator: Operator,
    #[serde(default)]
    pub values: Vec<Name>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize, Serialize)]
pub(crate) enum Operator {
    In,
    NotIn,
    Exists,
    DoesNotExist,
    Gt,
    Lt,
    #[serde(other)]
    Invalid,
}

impl Selector {
    pub fn is_empty(&self) -> bool {
        self.match_labels.is_empty() && self.match_expressions.is_empty()
    }

    pub fn matches(&self, labels: &Labels) -> bool {
        self.match_labels.iter().all(|(key, value)| labels.get(key) == Some(value))
            && self.match_expressions.iter().all(|each| each.holds(labels.get(&each.key)))
    }

    /// As a `labelSelector` parameter.
    pub fn to_query(&self) -> String {
        let equal = self.match_labels.iter().map(|(key, value)| format!("{key}={value}"));
        let other =
            self.match_expressions.iter().map(
                |Requirement { key, operator, values }| match operator {
                    Operator::In => format!("{key} in ({})", values.join(",")),
                    Operator::NotIn => format!("{key} notin ({})", values.join(",")),
                    Operator::DoesNotExist => format!("!{key}"),
                    _ => key.to_string(),
                },
            );
        equal.chain(other).collect::<Vec<_>>().join(",")
    }
}

impl Requirement {
    pub fn holds(&self, value: Option<&Name>) -> bool {
        let order = || {
            let number = |text: &Name| text.parse::<i64>().ok();
            Some(number(value?)?.cmp(&number(self.values.first()?)?))
        };
        match self.operator {
            Operator::In => value.is_some_and(|value| self.values.contains(value)),
            Operator::NotIn => value.is_none_or(|value| !self.values.contains(value)),
            Operator::Exists => value.is_some(),
            Operator::DoesNotExist => value.is_none(),
            Operator::Gt => order().is_some_and(|order| order.is_gt()),
            Operator::Lt => order().is_some_and(|order| order.is_lt()),
            Operator::Invalid => false,
        }
    }
}

pub(crate) const NO_SCHEDULE: &str = "NoSchedule";
pub(crate) const NO_EXECUTE: &str = "NoExecute";
pub(crate) const PREFER_NO_SCHEDULE: &str = "PreferNoSchedule";

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Taint {
    pub key: Name,
    #[serde(skip_serializing_if = "str::is_empty")]
    pub value: Name,
    pub effect: Name,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub time_added: Option<Time>,
}

impl Taint {
    pub fn new(key: &str, value: &str, effect: &str) -> Self {
        Self { key: key.into(), value: value.into(), effect: effect.into(), time_added: None }
    }

    pub fn keeps_pods_off(&self) -> bool {
        matches!(&*self.effect, NO_SCHEDULE | NO_EXECUTE)
    }

    pub fn is_same_kind(&self, other: &Self) -> bool {
        self.key == other.key && self.effect == other.effect
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Toleration {
    #[serde(skip_serializing_if = "str::is_empty")]
    pub key: Name,
    #[serde(skip_serializing_if = "str::is_empty")]
    pub operator: Name,
    #[serde(skip_serializing_if = "str::is_empty")]
    pub value: Name,
    #[serde(skip_serializing_if = "str::is_empty")]
    pub effect: Name,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub toleration_seconds: Option<i64>,
}

impl Toleration {
    /// Tolerates `key` with any value. An empty effect stands for all.
    pub fn of(key: &str, effect: &str) -> Self {
        Self {
            key: key.into(),
            operator: "Exists".into(),
            effect: effect.into(),
            ..Self::default()
        }
    }

    pub fn tolerates(&self, taint: &Taint) -> bool {
        (self.effect.is_empty() || self.effect == taint.effect)
            && (self.key.is_empty() || self.key == taint.key)
            && (&*self.operator == "Exists" || self.value == taint.value)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Affinity {
    pub node_affinity: NodeAffinity,
    pub pod_affinity: PodAffinity,
    pub pod_anti_affinity: PodAffinity,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(default)]
pub(crate) struct NodeAffinity {
    #[serde(rename = "requiredDuringSchedulingIgnoredDuringExecution")]
    pub required: Option<NodeSelector>,
    #[serde(rename = "preferredDuringSchedulingIgnoredDuringExecution")]
    pub preferred: Vec<Weighted<NodeTerm>>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(default)]
pub(crate) struct NodeSelector {
    #[serde(rename = "nodeSelectorTerms")]
    pub terms: Vec<NodeTerm>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct NodeTerm {
    pub match_expressions: Vec<Requirement>,
    pub match_fields: Vec<Requirement>,
}

impl NodeSelector {
    /// The one Node that it names, if that is all that it does. A DaemonSet's Pods have this.
    pub fn only_node(&self) -> Option<&Name> {
        let [NodeTerm { match_expressions, match_fields }] = &self.terms[..] else { return None };
        match (&match_expressions[..], &match_fields[..]) {
            ([], [Requirement { operator: Operator::In, values, .. }]) if values.len() == 1 => {
                values.first()
            }
            _ => None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Deserialize)]
pub(crate) struct Weighted<T> {
    pub weight: i32,
    #[serde(alias = "preference", alias = "podAffinityTerm")]
    pub term: T,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(default)]
pub(crate) struct PodAffinity {
    #[serde(rename = "requiredDuringSchedulingIgnoredDuringExecution")]
    pub required: Vec<PodTerm>,
    #[serde(rename = "preferredDuringSchedulingIgnoredDuringExecution")]
    pub preferred: Vec<Weighted<PodTerm>>,
}

impl PodAffinity {
    pub fn is_empty(&self) -> bool {
        self.required.is_empty() && self.preferred.is_empty()
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct PodTerm {
    pub label_selector: Option<Selector>,
    pub namespaces: Vec<Name>,
    pub namespace_selector: Option<Selector>,
    pub topology_key: Name,
    pub match_label_keys: Vec<Name>,
    pub mismatch_label_keys: Vec<Name>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Spread {
    pub max_skew: i32,
    pub topology_key: Name,
    pub when_unsatisfiable: Name,
    pub label_selector: Option<Selector>,
    pub min_domains: Option<i32>,
    pub node_affinity_policy: Name,
    pub node_taints_policy: Name,
    pub match_label_keys: Vec<Name>,
}

impl Spread {
    pub fn is_hard(&self) -> bool {
        &*self.when_unsatisfiable == "DoNotSchedule"
    }
}
