//! The PersistentVolumeClaims of a StatefulSet's Pods. Only a live cluster has them, and nothing
//! binds them.

use serde_json::{Value, json};

use crate::api::{Refusal, Verb};
use crate::kind::Kind;
use crate::objects::{ClaimTemplate, Meta, OwnerReference, StatefulSet};
use crate::world::{Event, Outcome, World};

fn claim_of(set: &StatefulSet, template: &ClaimTemplate, pod: &str) -> Meta {
    Meta::named(set.meta.namespace.clone(), format!("{}-{pod}", template.metadata.name).into())
}

/// Creates those that the Pod of this name doesn't have from an earlier life.
pub(super) fn create(world: &mut World, set: &StatefulSet, pod: &str) -> Outcome {
    for template in &set.spec.volume_claim_templates {
        let claim = claim_of(set, template, pod);
        let body = || {
            let mut labels = template.metadata.labels.clone();
            labels.extend(set.spec.selector.match_labels.clone());
            let is_owned = &*set.spec.claim_retention.when_deleted == "Delete";
            let owners: Vec<OwnerReference> =
                is_owned.then(|| set.meta.reference(Kind::StatefulSet)).into_iter().collect();
            let metadata = json!({
                "name": claim.name,
                "namespace": claim.namespace,
                "labels": labels,
                "annotations": template.metadata.annotations,
                "ownerReferences": owners,
            });
            json!({"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": metadata, "spec": template.spec})
        };
        match world.send(Verb::Create, Kind::PersistentVolumeClaim, &claim, None, body) {
            Ok(_) => world.event(set, Event::Normal("SuccessfulCreate"), || {
                format!("Created claim: {}", claim.name)
            }),
            Err(refusal) if refusal.code == Refusal::CONFLICT => {}
            Err(refusal) => {
                return Err(world.report(set, "FailedCreate", "Error creating a claim", refusal));
            }
        }
    }
    Ok(())
}

/// Deletes those of a Pod that is one too many, if the set's policy says so.
pub(super) fn scale_down(world: &mut World, set: &StatefulSet, pod: &str) -> Outcome {
    if &*set.spec.claim_retention.when_scaled != "Delete" {
        return Ok(());
    }
    for template in &set.spec.volume_claim_templates {
        let claim = claim_of(set, template, pod);
        let options = || json!({"apiVersion": "v1", "kind": "DeleteOptions"});
        match world.send(Verb::Delete, Kind::PersistentVolumeClaim, &claim, None, options) {
            Err(refusal) if refusal.code != Refusal::NOT_FOUND => {
                return Err(world.report(set, "FailedDelete", "Error deleting a claim", refusal));
            }
            _ => {}
        }
    }
    Ok(())
}

/// Gives a Pod's spec a volume for each claim, in place of any of that name.
pub(super) fn mount(set: &StatefulSet, pod: &str, spec: &mut Value) {
    let templates = &set.spec.volume_claim_templates;
    let is_claimed =
        |volume: &Value| templates.iter().any(|each| volume["name"] == *each.metadata.name);
    let written = spec["volumes"].as_array().into_iter().flatten();
    let kept = written.filter(|volume| !is_claimed(volume)).cloned();
    let claimed = templates.iter().map(|each| {
        let claim = json!({"claimName": claim_of(set, each, pod).name});
        json!({"name": each.metadata.name, "persistentVolumeClaim": claim})
    });
    spec["volumes"] = claimed.chain(kept).collect::<Value>();
}
