//! RBAC, decided from the store's newest commit, so that a grant holds as soon as it is answered.

mod escalation;
mod rule;

use std::collections::HashMap;
use std::sync::Arc;

use apimachinery::User;
use apimachinery::go::quote;
use openapi::view::prelude::*;
use openapi::view::rbac_v1::{Role, RoleBinding};
use parking_lot::Mutex;
use serde_json::Value;
use storage::Revision;

pub use self::escalation::NoEscalation;
pub(super) use self::rule::list;
use crate::registry::authority::{Attributes, Decision, PolicyRule, service_account};
use crate::registry::{Entry, Store, parse};

const GROUP: &str = "rbac.authorization.k8s.io";
/// More bindings or roles than this are parsed again from time to time.
const CACHE_CAPACITY: usize = 16_384;

pub struct Rbac {
    store: Store,
    bindings: Parsed<Binding>,
    roles: Parsed<Vec<PolicyRule>>,
}

/// A RoleBinding or a ClusterRoleBinding.
struct Binding {
    /// Such as `RoleBinding "name/namespace" of Role "name"`.
    description: String,
    role: RoleRef,
    subjects: Vec<Subject>,
}

struct RoleRef {
    is_cluster_role: bool,
    name: String,
    key: String,
}

struct Subject {
    is_group: bool,
    name: String,
    description: String,
}

impl Rbac {
    pub fn new(store: Store) -> Self {
        Self { store, bindings: Parsed(Mutex::default()), roles: Parsed(Mutex::default()) }
    }

    pub fn authorize(&self, user: &User, asked: &Attributes) -> Decision {
        let namespace = asked.resource.map_or("", |resource| resource.namespace);
        let mut errors = Vec::new();
        for (binding, subject) in self.bindings_of(user, namespace) {
            match self.rules_of(&binding.role) {
                Some(rules) if rules.iter().any(|it| rule::allows(it, asked)) => {
                    let subject = &binding.subjects[subject].description;
                    let reason = format!("RBAC: allowed by {} to {subject}", binding.description);
                    return Decision { allowed: true, reason };
                }
                Some(_) => {}
                None => errors.push(binding.role.not_found()),
            }
        }
        let prefix = if errors.is_empty() { "" } else { "RBAC: " };
        Decision { allowed: false, reason: format!("{prefix}{}", aggregate(errors)) }
    }

    /// The rules that are bound to `user`, and the roles that are bound but missing.
    pub fn rules(&self, user: &User, namespace: &str) -> (Vec<PolicyRule>, String) {
        let (mut rules, mut errors) = (Vec::new(), Vec::new());
        for (binding, _) in self.bindings_of(user, namespace) {
            match self.rules_of(&binding.role) {
                Some(found) => rules.extend_from_slice(&found),
                None => errors.push(binding.role.not_found()),
            }
        }
        (rules, aggregate(errors))
    }

    /// Each binding that names the user, with the place of the subject that does.
    fn bindings_of(&self, user: &User, namespace: &str) -> Vec<(Arc<Binding>, usize)> {
        let snapshot = self.store.snapshot();
        // No key has an empty namespace, so a request that has none finds no RoleBindings.
        let prefixes =
            [format!("{GROUP}/clusterrolebindings/"), format!("{GROUP}/rolebindings/{namespace}/")];
        let entries = prefixes.iter().flat_map(|prefix| snapshot.scan(prefix, None));
        let naming = entries.filter_map(|entry| {
            let binding = self.bindings.get(entry, Binding::of);
            let subject = binding.subjects.iter().position(|it| it.stands_for(user))?;
            Some((binding, subject))
        });
        naming.collect()
    }

    fn rules_of(&self, role: &RoleRef) -> Option<Arc<Vec<PolicyRule>>> {
        let entry = self.store.get(&role.key)?;
        Some(self.roles.get(&entry, |role| rule::of(Role::of(role))))
    }
}

impl Binding {
    fn of(object: &Value) -> Self {
        let binding = RoleBinding::of(object);
        let (name, namespace) = (binding.metadata().name(), binding.metadata().namespace().value());
        let own = match namespace {
            "" => format!("ClusterRoleBinding {}", quote(&name)),
            _ => format!("RoleBinding {}", quote(&format!("{name}/{namespace}"))),
        };
        let subjects = binding.subjects().iter().map(|subject| {
            let (kind, name) = (subject.kind(), subject.name().value());
            let home = Some(subject.namespace().value()).filter(|it| !it.is_empty());
            let home = home.unwrap_or(namespace);
            let (name, shown) = match kind == "ServiceAccount" {
                true => (service_account(home, name).name, format!("{name}/{home}")),
                false => (name.to_owned(), name.to_owned()),
            };
            let description = format!("{kind} {}", quote(&shown));
            Subject { is_group: kind == "Group", name, description }
        });
        let role = binding.role_ref();
        Self {
            description: format!("{own} of {} {}", role.kind(), quote(&role.name())),
            role: RoleRef::of(binding, namespace),
            subjects: subjects.collect(),
        }
    }
}

impl RoleRef {
    fn of(binding: RoleBinding, namespace: &str) -> Self {
        let name = binding.role_ref().name().to_string();
        let is_cluster_role = binding.role_ref().kind() == "ClusterRole";
        let key = match is_cluster_role {
            true => format!("{GROUP}/clusterroles/{name}"),
            false => format!("{GROUP}/roles/{namespace}/{name}"),
        };
        Self { is_cluster_role, name, key }
    }

    fn resource(&self) -> &'static str {
        if self.is_cluster_role { "clusterroles" } else { "roles" }
    }

    fn not_found(&self) -> String {
        let singular = self.resource().trim_end_matches('s');
        format!("{singular}.{GROUP} {} not found", quote(&self.name))
    }
}

impl Subject {
    fn stands_for(&self, user: &User) -> bool {
        if self.is_group { user.groups.contains(&self.name) } else { user.name == self.name }
    }
}

/// Several errors as one, as upstream joins them.
fn aggregate(mut errors: Vec<String>) -> String {
    errors.sort();
    errors.dedup();
    if errors.len() > 1 { format!("[{}]", errors.join(", ")) } else { errors.concat() }
}

type Versions<T> = HashMap<Arc<str>, (Revision, Arc<T>)>;

/// Stored objects, each parsed once for each of its revisions.
struct Parsed<T>(Mutex<Versions<T>>);

impl<T> Parsed<T> {
    fn get(&self, entry: &Entry, read: impl FnOnce(&Value) -> T) -> Arc<T> {
        let mut known = self.0.lock();
        if let Some((_, it)) = known.get(&entry.key).filter(|(at, _)| *at == entry.revision) {
            return it.clone();
        }
        if known.len() >= CACHE_CAPACITY {
            known.clear();
        }
        let parsed = Arc::new(read(&parse(entry.item.json())));
        known.insert(entry.key.clone(), (entry.revision, parsed.clone()));
        parsed
    }
}
