//! The group `rbac.authorization.k8s.io`.

mod binding;
mod role;

use crate::catalog::Resource;
use crate::registry::Kind;

const GROUP: &str = "rbac.authorization.k8s.io";
const API: &str = "rbac.authorization.k8s.io/v1";

pub fn kinds() -> Vec<Kind> {
    vec![
        Resource::built_in(API, "clusterrolebindings", binding::Bindings { namespaced: false })
            .into(),
        Resource::built_in(API, "clusterroles", role::Roles { namespaced: false }).into(),
        Resource::built_in(API, "rolebindings", binding::Bindings { namespaced: true }).into(),
        Resource::built_in(API, "roles", role::Roles { namespaced: true }).into(),
    ]
}
