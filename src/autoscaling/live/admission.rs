//! Tells an object's author what the simulation won't do with it, and refuses what it can't hold.

use apimachinery::{ApiError, Object as _, Subresource};
use serde::Deserialize;
use serde_json::Value;
use simulation::{Config, Kind, Object, Part};

use super::changes::followed_kind;
use crate::catalog::{Request, Source};
use crate::registry::{Attributes, Operation, Plugin};
use crate::runtime::MaybeReady;

pub struct Advice(pub Config);

/// What a scalable object and its Scale have in common.
#[derive(Deserialize)]
struct Scalable {
    spec: Replicas,
}

#[derive(Deserialize)]
struct Replicas {
    replicas: usize,
}

impl Plugin for Advice {
    fn handles(&self, Attributes { request, operation, .. }: &Attributes) -> bool {
        let has_an_author = match request.source {
            Source::Api => !request.is_internal(),
            Source::Load => true,
            Source::Import | Source::Check => false,
        };
        has_an_author
            && *operation != Operation::Delete
            && matches!(request.subresource(), None | Some(Subresource::Scale))
    }

    fn validate<'a>(
        &'a self,
        Attributes { request, old, .. }: &'a Attributes,
        new: Option<&'a Value>,
    ) -> MaybeReady<'a> {
        let kind = followed_kind(&request.target.resource.storage.prefix);
        let Some((kind, new)) = kind.zip(new) else { return MaybeReady::ok(()) };
        if request.subresource().is_none() && !new.is_deleting() {
            match Object::parse(kind, new.to_string().as_bytes()) {
                Ok(object) => request.warnings.extend(object.warnings()),
                Err(error) => request.warnings.push(error.to_string()),
            }
        }
        self.check_replicas(request, kind, new, *old).into()
    }
}

impl Advice {
    fn check_replicas(
        &self,
        request: &Request,
        kind: Kind,
        new: &Value,
        old: Option<&Value>,
    ) -> Result<(), ApiError> {
        let (part, limit, things) = match kind {
            Kind::Deployment | Kind::ReplicaSet | Kind::StatefulSet => {
                (Part::Workloads, self.0.max_pods, "Pods")
            }
            Kind::MachineSet => (Part::Machines, self.0.max_machines, "Machines"),
            _ => return Ok(()),
        };
        let replicas = |object| Scalable::deserialize(object).map_or(0, |it| it.spec.replicas);
        let wanted = replicas(new);
        if wanted <= limit.max(old.map_or(0, replicas)) || self.0.disabled.contains(&part) {
            return Ok(());
        }
        let why =
            format!("{wanted} replicas: the simulated cluster is limited to {limit} {things}");
        Err(ApiError::forbidden(request.target.resource.group_resource(), new.name(), why))
    }
}
