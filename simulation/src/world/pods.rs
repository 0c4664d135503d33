//! The writes that create and end Pods.

use serde_json::{Value, json};

use super::{Event, Outcome, World, delete_options};
use crate::api::{Refusal, Verb};
use crate::cluster::{Stored, pod_info};
use crate::config::Part;
use crate::history::{Evictor, Happening};
use crate::kind::Kind;
use crate::objects::{Phase, Pod, Template};
use crate::table::Id;

impl World<'_> {
    /// Creates a Pod of `owner`. `adjust` makes the template's JSON into this Pod's.
    pub fn create_pod<T: Stored>(
        &mut self,
        owner: &T,
        template: &Template,
        pod: Pod,
        adjust: impl FnOnce(&mut Value),
    ) -> Outcome {
        let shape = pod.shape.clone();
        let body = || {
            let mut body = template.to_json();
            body["metadata"]["labels"] = json!(shape.labels);
            adjust(&mut body);
            body
        };
        let created = self.check_room_for_pods(1).and_then(|()| self.create(pod, body));
        let id = created
            .map_err(|refusal| self.report(owner, "FailedCreate", "Error creating", refusal))?;
        if let Some(pod) = self.get(id) {
            self.event(owner, Event::Normal("SuccessfulCreate"), || {
                format!("Created pod: {}", pod.meta.name)
            });
        }
        Ok(())
    }

    pub fn check_room_for_pods(&mut self, count: usize) -> Outcome {
        let limit = self.config.max_pods;
        if self.pods.len().saturating_add(count) > limit {
            self.has_met_a_limit = true;
            let message = format!("the simulated cluster is limited to {limit} Pods");
            return Err(Refusal::new(Refusal::FORBIDDEN, message));
        }
        Ok(())
    }

    /// Deletes one of `owner`'s Pods.
    pub fn dismiss_pod<T: Stored>(&mut self, owner: &T, id: Id<Pod>) -> Outcome {
        let Some(pod) = self.get(id) else { return Ok(()) };
        self.delete_pod(id)
            .map_err(|refusal| self.report(owner, "FailedDelete", "Error deleting", refusal))?;
        self.event(owner, Event::Normal("SuccessfulDelete"), || {
            format!("Deleted pod: {}", pod.meta.name)
        });
        Ok(())
    }

    /// A Pod ends as soon as it is deleted, so it needs a grace period only from another kubelet.
    pub fn delete_pod(&mut self, id: Id<Pod>) -> Outcome {
        let Some(pod) = self.get(id) else { return Ok(()) };
        let lingers = pod.occupies().is_some() && !self.config.runs(Part::Kubelet);
        self.delete_with(id, Some(if lingers { pod.shape.grace_seconds } else { 0 }))
    }

    /// Deletes a Pod whatever its budgets say.
    pub fn expel_pod(&mut self, id: Id<Pod>, by: Evictor) -> Outcome {
        self.record_eviction(id, by);
        self.delete_pod(id)
    }

    fn record_eviction(&mut self, id: Id<Pod>, by: Evictor) {
        if let Some(pod) = self
            .get(id)
            .filter(|pod| pod.is_active() && pod.node.is_some() && !pod.shape.belongs_to_node())
        {
            self.record(|| Happening::PodEvicted { pod: pod_info(id, &pod), by });
        }
    }

    /// Evicts a Pod, if its budget allows, with a grace period of at most `most_seconds`.
    pub fn evict_pod(&mut self, id: Id<Pod>, most_seconds: i64, by: Evictor) -> Outcome {
        let Some(pod) = self.get(id).filter(|pod| !pod.meta.is_deleted()) else { return Ok(()) };
        let budgets: Vec<_> =
            self.budgets_of(&pod.shape).map(|(id, budget)| (id, budget.clone())).collect();
        let charged = match &budgets[..] {
            _ if pod.phase != Phase::Running => None,
            [] => None,
            [(_, budget)]
                if !pod.ready
                    && (&*budget.spec.unhealthy_pod_eviction_policy == "AlwaysAllow"
                        || budget.status.current_healthy >= budget.status.desired_healthy) =>
            {
                None
            }
            [(id, budget)] if budget.status.disruptions_allowed > 0 => Some(*id),
            [_] => {
                let message = "Cannot evict pod as it would violate the pod's disruption budget.";
                return Err(Refusal::new(Refusal::TOO_MANY_REQUESTS, message));
            }
            _ => {
                let message = "This pod has more than one PodDisruptionBudget, which the eviction subresource does not support.";
                return Err(Refusal::new(500, message));
            }
        };
        let grace =
            if pod.is_finished() { 0 } else { pod.shape.grace_seconds.min(most_seconds).max(0) };
        self.send(Verb::Create, Kind::Pod, &pod.meta, Some("eviction"), || {
            json!({
                "apiVersion": "policy/v1",
                "kind": "Eviction",
                "metadata": {"name": pod.meta.name, "namespace": pod.meta.namespace},
                "deleteOptions": delete_options(&pod.meta, Some(grace)),
            })
        })?;
        if let Some(budget) = charged {
            self.edit(budget, |budget| budget.status.disruptions_allowed -= 1);
        }
        self.record_eviction(id, by);
        self.mark_deleted(id, grace);
        Ok(())
    }
}
