//! The rules for a MachineAutoscaler: its namespace and its target.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use apimachinery::Object;
use apimachinery::go::quote;

use super::inventory::Inventory;
use super::rule::{Rule, Warnings};
use crate::autoscaling::operator::TargetKind;
use crate::autoscaling::types::{self, MachineAutoscaler, MachineAutoscalerSpec};
use crate::load;
use crate::manifest::Document;

const KIND: &str = "MachineAutoscaler";
const TARGET: &str = "spec.scaleTargetRef";

/// What the MachineAutoscalers say of MachineSets, which are known by namespace and name.
#[derive(Default)]
pub struct Claims {
    /// The least and most replicas, or `None` if the files don't settle them.
    pub limits: BTreeMap<(String, String), Option<(i64, i64)>>,
    /// The targets that no file defines.
    pub missing: BTreeSet<(String, String)>,
}

struct Checker<'a> {
    inventory: &'a Inventory<'a>,
    warnings: &'a mut Warnings,
    has_nameless_pool: bool,
    /// The first to name each target, by its namespace and its description.
    first: HashMap<(&'a str, String), &'a Document>,
    claims: Claims,
}

pub fn check(inventory: &Inventory<'_>, warnings: &mut Warnings) -> Claims {
    let checked = inventory.checked;
    let documents = checked.accepted.iter().map(|each| &each.document).chain(&checked.doubtful);
    let mut autoscalers: Vec<_> = documents
        .filter(|each| each.value.kind() == KIND && !each.caveats.has_unknowns())
        .collect();
    autoscalers.sort_by_key(|each| (&each.file, each.line));
    let has_nameless_pool = inventory.has_nameless_pool();
    let (first, claims) = Default::default();
    let mut checker = Checker { inventory, warnings, has_nameless_pool, first, claims };
    autoscalers.into_iter().for_each(|document| checker.check(document));
    checker.claims
}

impl<'a> Checker<'a> {
    /// A patch may well move it, or aim it at something else.
    fn warn(&mut self, rule: Rule, document: &Document, field: &str, message: String) {
        if !document.caveats.is_patched() {
            self.warnings.add(rule, document, field, message);
        }
    }

    fn check(&mut self, document: &'a Document) {
        let (inventory, operator) = (self.inventory, self.inventory.operator);
        let (namespace, name) = inventory.key(document);
        let is_at_home = operator.namespace == "*" || namespace == operator.namespace;
        if !is_at_home {
            let message = format!(
                "the operator works only in {}, so it would leave this MachineAutoscaler alone and nothing would be scaled",
                operator.namespace
            );
            self.warn(Rule::WrongNamespace, document, "metadata.namespace", message);
        }

        let MachineAutoscalerSpec { min_replicas, max_replicas, scale_target_ref: target } =
            types::read::<MachineAutoscaler>(&document.value).spec;
        if target.kind.is_empty() || target.name.is_empty() {
            return;
        }
        let (shown, written) =
            (format!("{} {}", target.kind, quote(&target.name)), load::namespace_of(document));
        let is_supported = TargetKind::of(&target, operator.extra_targets).is_some();
        let is_defined = [namespace, written]
            .into_iter()
            .any(|namespace| inventory.get(&target.kind, (namespace, &target.name)).is_some());
        if !is_supported {
            let version = quote(&target.api_version);
            let message = format!(
                "the operator does not support {shown} with apiVersion {version} as a target"
            );
            self.warn(Rule::UnsupportedTarget, document, TARGET, message);
        } else if !is_defined && !self.has_nameless_pool {
            let message =
                format!("no given file defines the target {shown} in the namespace {written}");
            self.warn(Rule::MissingTarget, document, TARGET, message);
        }
        let first = *self.first.entry((namespace, shown.clone())).or_insert(document);
        if first.value.name() != name && !first.caveats.is_patched() {
            let (this, other) = (quote(name), quote(first.value.name()));
            let message = format!(
                "{this} has the same target, {shown}, as {other} at {}:{}; only the first gets it",
                first.file, first.line
            );
            self.warn(Rule::SharedTarget, document, TARGET, message);
        }

        if !(is_at_home && is_supported && target.kind == "MachineSet") {
            return;
        }
        let key = (namespace.to_owned(), target.name);
        if !is_defined {
            // Without its pool it is plainly just a part of a cluster.
            self.claims.missing.insert(key.clone());
        } else if !inventory.may_have("ClusterAutoscaler") {
            let message = format!(
                "no given file has a ClusterAutoscaler; without one no autoscaler would run, and {shown} would keep its size"
            );
            self.warnings.add(Rule::NoClusterAutoscaler, document, "", message);
        }
        let limits = inventory.find(KIND, (namespace, name)).map(|_| (min_replicas, max_replicas));
        let agreed = self.claims.limits.entry(key).or_insert(limits);
        *agreed = limits.filter(|_| *agreed == limits);
    }
}
