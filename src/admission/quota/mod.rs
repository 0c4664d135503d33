//! ResourceQuota: a write must fit the quotas of its namespace, and is added to what they have used.
//!
//! As upstream, it goes by a quota's status, which a controller fills in and lowers again.

mod pods;
mod usage;

use std::collections::BTreeSet;

use apimachinery::{ApiError, Object, Quantity, Subresource};
use openapi::view::core_v1::{ResourceQuota, ResourceQuotaMut};
use openapi::view::prelude::*;
use serde_json::Value;

use self::usage::Evaluator;
use super::{forbidden, stored};
use crate::kinds::common::cells::joined;
use crate::kinds::core::pod::resources::Amounts;
use crate::registry::{Attributes, Operation, Plugin};
use crate::runtime::MaybeReady;

/// How often a quota is read anew because a controller or another replica has changed it.
const MAX_CONFLICTS: usize = 16;

pub struct Quota;

impl Plugin for Quota {
    fn handles(&self, attributes: &Attributes) -> bool {
        let request = attributes.request;
        // What is restored is in the status of its quotas already.
        request.target.resource.namespaced
            && attributes.operation != Operation::Delete
            && !request.is_restore()
    }

    fn validate<'a>(
        &'a self,
        attributes: &'a Attributes,
        new: Option<&'a Value>,
    ) -> MaybeReady<'a> {
        let has_quotas =
            || attributes.registry.store().snapshot().count(&prefix(attributes), None) > 0;
        match new.and_then(|new| Some((Evaluator::of(attributes, new)?, new))) {
            Some((evaluator, new)) if has_quotas() => {
                MaybeReady::later(charge(attributes, evaluator, new))
            }
            _ => MaybeReady::ok(()),
        }
    }
}

fn prefix(attributes: &Attributes) -> String {
    ["core/resourcequotas/", &attributes.request.target.namespace, "/"].concat()
}

async fn charge(
    attributes: &Attributes<'_>,
    evaluator: Evaluator<'_>,
    new: &Value,
) -> Result<(), ApiError> {
    let (registry, prefix) = (attributes.registry, prefix(attributes));
    let _turn = registry.take_turn("quota").await;
    let (mut charged, mut conflicts) = (BTreeSet::new(), 0);
    'anew: loop {
        let open =
            stored(attributes, &prefix).into_iter().filter(|quota| !charged.contains(quota.name()));
        let updates = open.filter_map(|quota| {
            with_charge(Value::clone(&quota), attributes, evaluator, new).transpose()
        });
        let updates: Vec<_> = updates
            .collect::<Result<_, _>>()
            .map_err(|why| forbidden(attributes, Some(new), why))?;
        for quota in updates.into_iter().filter(|_| !attributes.request.options.dry_run) {
            let Some(target) = registry.target_of(&[&prefix, quota.name()].concat()) else {
                continue;
            };
            let target = target.subresource(Subresource::Status);
            match registry.replace("kube-apiserver", &target, quota).await {
                Err(error) if error.code() == 409 && conflicts < MAX_CONFLICTS => {
                    conflicts += 1;
                    continue 'anew;
                }
                Err(error) if !error.is_not_found() => return Err(error),
                _ => charged.insert(target.name),
            };
        }
        return Ok(());
    }
}

/// The quota with the write added to its usage, unless that changes nothing.
fn with_charge(
    mut object: Value,
    attributes: &Attributes,
    evaluator: Evaluator,
    new: &Value,
) -> Result<Option<Value>, String> {
    let quota = ResourceQuota::of(&object);
    let (name, hard, used) = (object.name(), quota.status().hard(), quota.status().used());
    let tracked: Vec<_> = hard.keys().filter(|name| evaluator.tracks(name)).collect();
    if tracked.is_empty() || !evaluator.is_in_scope(new, quota.spec()) {
        return Ok(None);
    }
    if let Some(why) = evaluator.omissions(new, &tracked) {
        return Err(format!("failed quota: {name}: {why}"));
    }
    if !tracked.iter().all(|name| used.contains_key(name)) {
        return Err(format!("status unknown for quota: {name}, resources: {}", joined(tracked)));
    }

    let old = attributes.old.filter(|old| evaluator.is_in_scope(old, quota.spec()));
    let before = old.map(|old| evaluator.usage(old)).unwrap_or_default();
    let mut requested = evaluator.usage(new);
    requested.retain(|name, amount| {
        *amount = *amount - before.get(name).copied().unwrap_or_default();
        *amount > Quantity::ZERO && hard.contains_key(name)
    });
    let of = |list: Dict<Amount>, name: &str| list.get(name).map(Amount::value).unwrap_or_default();
    let totals: Amounts =
        requested.iter().map(|(name, &more)| (name.clone(), of(used, name) + more)).collect();
    let exceeded: Vec<_> = totals.iter().filter(|(name, total)| **total > of(hard, name)).collect();
    // A status only reports what has happened already.
    if !exceeded.is_empty() && attributes.request.subresource() != Some(Subresource::Status) {
        let show = |amount: &dyn Fn(&str) -> Quantity| {
            joined(exceeded.iter().map(|(name, _)| format!("{name}={}", amount(name))))
        };
        return Err(format!(
            "exceeded quota: {name}, requested: {}, used: {}, limited: {}",
            show(&|name| requested[name]),
            show(&|name| of(used, name)),
            show(&|name| of(hard, name)),
        ));
    }
    for (name, total) in &totals {
        ResourceQuotaMut::of(&mut object).status().used().insert(name, *total);
    }
    Ok((!totals.is_empty()).then_some(object))
}
