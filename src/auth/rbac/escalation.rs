//! The checks of RBAC that need the object: nobody grants what they don't hold, and nobody creates
//! with the right to update.

use apimachinery::go::quote;
use apimachinery::{ApiError, Object};
use openapi::view::prelude::*;
use openapi::view::rbac_v1::{ClusterRole, Role, RoleBinding};
use serde_json::Value;

use super::{GROUP, RoleRef, rule};
use crate::catalog::Target;
use crate::registry::authority::{self, PolicyRule, ResourceAttributes};
use crate::registry::{Attributes, Operation, Plugin, parse};
use crate::runtime::MaybeReady;

/// Each permission is compared on its own, and a rule's lists multiply.
const MAX_PERMISSIONS: usize = 100_000;

/// It must be the last plugin that mutates, so that it judges what will be stored.
pub struct NoEscalation;

impl Plugin for NoEscalation {
    fn handles(&self, attributes: &Attributes) -> bool {
        !attributes.request.user.is_master() && attributes.request.subresource().is_none()
    }

    fn mutate<'a>(&'a self, write: &'a Attributes, new: Option<&'a mut Value>) -> MaybeReady<'a> {
        let new = new.filter(|_| write.request.target.resource.group == GROUP);
        new.map_or(Ok(()), |new| check_grant(write, new)).into()
    }

    fn validate<'a>(&'a self, write: &'a Attributes, _: Option<&'a Value>) -> MaybeReady<'a> {
        let (user, target) = (&write.request.user, &write.request.target);
        // A POST has no name in its path, and was authorized as a create.
        if write.operation != Operation::Create || target.name.is_empty() {
            return MaybeReady::ok(());
        }
        let create = asking("create", target, &target.resource.plural, &target.name);
        let decision = write.registry.authorize(user, &create);
        match decision.allowed {
            true => MaybeReady::ok(()),
            false => Err(create.refusal(&user.name, &decision.reason)).into(),
        }
    }
}

fn check_grant(write: &Attributes, new: &Value) -> Result<(), ApiError> {
    if write.old.is_some_and(|old| changes_only_what_collects_it(new, old)) {
        return Ok(());
    }
    let (user, target) = (&write.request.user, &write.request.target);
    let may = |verb, resource, name| {
        write.registry.authorize(user, &asking(verb, target, resource, name)).allowed
    };
    let refuse =
        |why: String| ApiError::forbidden(target.resource.group_resource(), new.name(), why);

    if target.resource.plural.ends_with("bindings") {
        let role = RoleRef::of(RoleBinding::of(new), &target.namespace);
        if may("bind", role.resource(), &role.name) {
            return Ok(());
        }
        let Some(entry) = write.registry.store().get(&role.key) else {
            return Err(ApiError::not_found(target.resource.group_resource(), &role.name));
        };
        return confirm(write, &rule::of(Role::of(&parse(entry.item.json())))).map_err(refuse);
    }
    if may("escalate", &target.resource.plural, &target.name) {
        return Ok(());
    }
    confirm(write, &rule::of(Role::of(new))).map_err(refuse)?;
    // Its selectors may come to gather any rule at all.
    let aggregates = |role: &Value| {
        !ClusterRole::of(role).aggregation_rule().or_zero().cluster_role_selectors().is_empty()
    };
    if (aggregates(new) || write.old.is_some_and(aggregates))
        && confirm(write, &PolicyRule::everything()).is_err()
    {
        return Err(refuse("must have cluster-admin privileges to use the aggregationRule".into()));
    }
    Ok(())
}

/// Says why not, unless the user holds all of `wanted`.
fn confirm(write: &Attributes, wanted: &[PolicyRule]) -> Result<(), String> {
    let (user, namespace) = (&write.request.user, &write.request.target.namespace);
    if rule::count_permissions(wanted) > MAX_PERMISSIONS {
        return Err(format!(
            "granting more than {MAX_PERMISSIONS} permissions at once needs the verb escalate or bind"
        ));
    }
    let authority = write.registry.authority();
    let (held, errors) = authority.map(|it| it.rules(user, namespace)).unwrap_or_default();
    let missing = Vec::from_iter(rule::not_covered(&held, wanted));
    if missing.is_empty() {
        return Ok(());
    }
    let errors =
        if errors.is_empty() { errors } else { format!("; resolution errors: [{errors}]") };
    Err(format!(
        "user {} (groups={}) is attempting to grant RBAC permissions not currently held:\n{}{errors}",
        quote(&user.name),
        rule::list(&user.groups),
        missing.join("\n"),
    ))
}

/// The garbage collector must be able to let go of a role that it doesn't hold.
fn changes_only_what_collects_it(new: &Value, old: &Value) -> bool {
    let mut new = new.clone();
    for field in ["ownerReferences", "finalizers", "managedFields"] {
        new.copy_from(old, &["metadata", field]);
    }
    new == *old
}

/// A question about a resource in the group and the namespace of `target`.
fn asking<'a>(
    verb: &'a str,
    target: &'a Target,
    resource: &'a str,
    name: &'a str,
) -> authority::Attributes<'a> {
    let (group, version) = (&target.resource.group, &target.resource.version);
    let namespace = &target.namespace;
    let resource =
        ResourceAttributes { group, version, resource, subresource: "", namespace, name };
    authority::Attributes { verb, path: "", resource: Some(resource) }
}
