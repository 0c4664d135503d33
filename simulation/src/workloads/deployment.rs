//! Deployments.

use std::sync::Arc;

use serde_json::json;

use super::pods;
use super::rollout::{self, Counts};
use crate::cluster::Work;
use crate::keys;
use crate::kind::Kind;
use crate::names::{Labels, labels};
use crate::objects::{
    Condition, Deployment, DeploymentStatus, OwnerKey, ReplicaSet, ReplicatedSpec,
};
use crate::table::Id;
use crate::time::seconds;
use crate::world::{Event, Outcome, Patch, World};

const REVISION: &str = "deployment.kubernetes.io/revision";
const DESIRED: &str = "deployment.kubernetes.io/desired-replicas";
const MOST: &str = "deployment.kubernetes.io/max-replicas";
const COMPLETE: &str = "NewReplicaSetAvailable";

type Set = (Id<ReplicaSet>, Arc<ReplicaSet>);

pub(crate) fn sync(world: &mut World, id: Id<Deployment>) -> Outcome {
    let Some(deployment) = world.get(id) else { return Ok(()) };
    let mut scaled = Ok(());
    if !deployment.meta.is_deleted() {
        adopt(world, &deployment)?;
        scaled = roll_out(world, id, &deployment);
    }
    let status = status(world, id, &deployment);
    world.set_status(id, status).and(scaled)
}

fn adopt(world: &mut World, deployment: &Deployment) -> Outcome {
    let selector = &deployment.spec.selector;
    for (id, set) in world.replica_sets.copy_owned_by(OwnerKey::orphans(&deployment.meta.namespace))
    {
        if !selector.is_empty() && selector.matches(&set.meta.labels) && !set.meta.is_deleted() {
            world.set_controller(id, Some(deployment.meta.reference(Kind::Deployment)))?;
        }
    }
    Ok(())
}

fn set_name(deployment: &Deployment) -> String {
    let name = &deployment.meta.name;
    format!("{}-{}", &name[..name.floor_char_boundary(242)], deployment.spec.template.hash)
}

/// The ReplicaSet of the current template, and the others by revision.
fn sets_of(world: &World, deployment: &Deployment) -> (Option<Set>, Vec<Set>) {
    let mut sets = world.replica_sets.copy_owned_by(deployment.meta.owner_key(Kind::Deployment));
    sets.sort_by_key(|(_, set)| revision(set));
    let hash = &deployment.spec.template.hash;
    // The label still tells after a webhook has changed the template.
    let is_new = |(_, set): &Set| {
        set.spec.template.hash == *hash || set.meta.labels.get(keys::TEMPLATE_HASH) == Some(hash)
    };
    (sets.iter().position(is_new).map(|index| sets.remove(index)), sets)
}

fn revision(set: &ReplicaSet) -> i64 {
    set.meta.annotation(REVISION).and_then(|text| text.parse().ok()).unwrap_or(0)
}

fn roll_out(world: &mut World, id: Id<Deployment>, deployment: &Deployment) -> Outcome {
    let (new, old) = sets_of(world, deployment);
    let counts = |(_, set): &Set| {
        let brood = pods::brood(world, set.meta.owner_key(Kind::ReplicaSet));
        let existing = (brood.active + brood.terminating).into();
        let number = |key| set.meta.annotation(key)?.parse().ok();
        Counts {
            scaled_for: number(DESIRED).zip(number(MOST)),
            wanted: set.spec.replicas().into(),
            existing,
            available: set.status.available_replicas.into(),
        }
    };
    let mut new_counts = new.as_ref().map(counts).unwrap_or_default();
    let mut old_counts: Vec<_> = old.iter().map(counts).collect();
    rollout::plan(&deployment.spec, &mut new_counts, &mut old_counts);
    // While a pause holds the new set back, the latest stands in for it.
    if let Some(latest) = old_counts.last_mut().filter(|_| new.is_none() && deployment.spec.paused)
    {
        latest.wanted += new_counts.wanted;
    }

    let next_revision = old.last().map_or(0, |(_, set)| revision(set)).saturating_add(1);
    let revision = new.as_ref().map_or(0, |(_, set)| revision(set)).max(next_revision).to_string();
    let revision = labels([(REVISION, &revision)]);
    let mut annotations = deployment.meta.annotations.clone();
    for key in ["kubectl.kubernetes.io/last-applied-configuration", DESIRED, MOST] {
        annotations.remove(key);
    }
    annotations.extend(revision.clone());
    match &new {
        Some(set) => {
            world.annotate(set.0, &annotations)?;
            scale(world, deployment, set, new_counts.wanted)?;
        }
        None if deployment.spec.paused => {}
        None => create(world, deployment, new_counts.wanted, annotations)?,
    }
    if new.is_some() || !deployment.spec.paused {
        world.annotate(id, &revision)?;
    }
    for (set, counts) in old.iter().zip(&old_counts) {
        scale(world, deployment, set, counts.wanted)?;
    }
    let history =
        usize::try_from(deployment.spec.revision_history_limit.unwrap_or(10)).unwrap_or(0);
    for ((id, set), counts) in old.iter().zip(&old_counts).take(old.len().saturating_sub(history)) {
        if counts.wanted == 0 && counts.existing == 0 && !set.meta.is_deleted() {
            world.delete(*id)?;
        }
    }
    Ok(())
}

/// Tells a ReplicaSet what its Deployment's replicas are as it is scaled.
fn scaled_for(deployment: &Deployment) -> Labels {
    let (replicas, most) = rollout::bounds(&deployment.spec);
    labels([(DESIRED, &replicas.to_string()), (MOST, &most.to_string())])
}

fn create(
    world: &mut World,
    deployment: &Deployment,
    replicas: i64,
    annotations: Labels,
) -> Outcome {
    let hash = labels([(keys::TEMPLATE_HASH, &deployment.spec.template.hash)]);
    let mut spec = ReplicatedSpec {
        replicas: i32::try_from(replicas).ok(),
        selector: deployment.spec.selector.clone(),
        template: deployment.spec.template.with_labels(hash.clone()),
        min_ready_seconds: deployment.spec.min_ready_seconds,
        ..ReplicatedSpec::default()
    };
    spec.selector.match_labels.extend(hash);
    let mut meta = deployment.meta.child(Kind::Deployment);
    let name = set_name(deployment);
    (meta.name, meta.labels, meta.annotations) =
        (name.as_str().into(), spec.template.labels().clone(), annotations);
    meta.annotations.extend(scaled_for(deployment));
    let spec = Arc::new(spec);
    let body = || {
        json!({"spec": {
            "replicas": replicas,
            "minReadySeconds": spec.min_ready_seconds,
            "selector": spec.selector,
            "template": spec.template.to_json(),
        }})
    };
    if let Err(refusal) =
        world.create(ReplicaSet { meta, spec: spec.clone(), status: Default::default() }, body)
    {
        let doing = format!("Failed to create new replica set {name:?}");
        return Err(world.report(deployment, "ReplicaSetCreateError", &doing, refusal));
    }
    announce(world, deployment, &name, 0, replicas);
    Ok(())
}

fn scale(world: &mut World, deployment: &Deployment, (id, set): &Set, replicas: i64) -> Outcome {
    let (before, min_ready_seconds) =
        (i64::from(set.spec.replicas()), deployment.spec.min_ready_seconds);
    let annotations = scaled_for(deployment);
    let knows = annotations.iter().all(|(key, value)| set.meta.annotations.get(key) == Some(value));
    let has_spec = before == replicas && set.spec.min_ready_seconds == min_ready_seconds;
    if (before == 0 && replicas == 0) || (has_spec && knows) {
        return Ok(());
    }
    let body = || {
        let spec = json!({"replicas": replicas, "minReadySeconds": min_ready_seconds});
        json!({"metadata": {"annotations": annotations}, "spec": spec})
    };
    world.patch(*id, Patch::Object, body, |set| {
        let spec = Arc::make_mut(&mut set.spec);
        (spec.replicas, spec.min_ready_seconds) = (i32::try_from(replicas).ok(), min_ready_seconds);
        set.meta.annotations.extend(annotations.clone());
        set.meta.generation += i64::from(!has_spec);
    })?;
    announce(world, deployment, &set.meta.name, before, replicas);
    Ok(())
}

fn announce(world: &mut World, deployment: &Deployment, set: &str, from: i64, to: i64) {
    if from != to {
        let direction = if to > from { "up" } else { "down" };
        let message = || format!("Scaled {direction} replica set {set} from {from} to {to}");
        world.event(deployment, Event::Normal("ScalingReplicaSet"), message);
    }
}

fn status(world: &mut World, id: Id<Deployment>, deployment: &Deployment) -> DeploymentStatus {
    let (new, old) = sets_of(world, deployment);
    let sets = || new.iter().chain(&old).map(|(_, set)| set);
    let sum = |of: fn(&ReplicaSet) -> i32| sets().map(|set| of(set)).fold(0, i32::saturating_add);
    let available = sum(|set| set.status.available_replicas);
    let mut status = DeploymentStatus {
        observed_generation: deployment.meta.generation,
        replicas: sum(|set| set.status.replicas),
        updated_replicas: new.as_ref().map_or(0, |(_, set)| set.status.replicas),
        ready_replicas: sum(|set| set.status.ready_replicas),
        available_replicas: available,
        unavailable_replicas: sum(|set| set.spec.replicas()).saturating_sub(available).max(0),
        conditions: deployment.status.conditions.clone(),
    };
    let needed = i64::from(deployment.spec.replicas()) - rollout::allowance(&deployment.spec).1;
    let availability = if i64::from(available) >= needed {
        Condition::new("Available", true)
            .because("MinimumReplicasAvailable", "Deployment has minimum availability.")
    } else {
        Condition::new("Available", false)
            .because("MinimumReplicasUnavailable", "Deployment does not have minimum availability.")
    };
    let name =
        new.as_ref().map_or_else(|| set_name(deployment), |(_, set)| set.meta.name.to_string());
    let progress = progress(world, id, deployment, &status, &name);
    let failure = sets().find_map(|set| set.status.conditions.get("ReplicaFailure")).cloned();
    if failure.is_none() {
        status.conditions.remove("ReplicaFailure");
    }
    let is_news = |condition: &Condition| {
        deployment
            .status
            .conditions
            .get(&condition.kind)
            .is_none_or(|known| known.reason != condition.reason)
    };
    for condition in [Some(availability).filter(is_news), progress, failure.filter(is_news)]
        .into_iter()
        .flatten()
    {
        status
            .conditions
            .set(Condition { last_update_time: Some(world.now), ..condition }, world.now);
    }
    status
}

/// The condition Progressing, if there is news for it.
fn progress(
    world: &mut World,
    id: Id<Deployment>,
    deployment: &Deployment,
    status: &DeploymentStatus,
    set: &str,
) -> Option<Condition> {
    let (before, replicas) = (&deployment.status, deployment.spec.replicas());
    let known = before.conditions.get("Progressing");
    let was = |reason| known.is_some_and(|known| known.has_reason(reason));
    let condition = |holds, reason, what: &str| {
        Condition::new("Progressing", holds).because(reason, &format!("ReplicaSet {set:?} {what}."))
    };
    let complete = condition(true, COMPLETE, "has successfully progressed");
    let was_complete = known.is_some_and(|known| known.message == complete.message);
    if deployment.spec.paused {
        let paused =
            Condition::new("Progressing", true).because("DeploymentPaused", "Deployment is paused");
        return (!was("DeploymentPaused"))
            .then(|| Condition { status: "Unknown".into(), ..paused });
    }
    if [status.replicas, status.updated_replicas, status.available_replicas] == [replicas; 3] {
        return (!was_complete).then_some(complete);
    }
    // Scaling a finished rollout isn't one.
    if was_complete && status.replicas == status.updated_replicas {
        return None;
    }
    let progressing = condition(true, "ReplicaSetUpdated", "is progressing");
    let timed_out = condition(false, "ProgressDeadlineExceeded", "has timed out progressing");
    let has_moved = status.updated_replicas > before.updated_replicas
        || status.replicas - status.updated_replicas < before.replicas - before.updated_replicas
        || status.ready_replicas > before.ready_replicas
        || status.available_replicas > before.available_replicas;
    let known = known
        .filter(|known| known.message == progressing.message || known.message == timed_out.message);
    let Some(known) = known.filter(|_| !has_moved) else { return Some(progressing) };
    let deadline =
        known.last_update_time? + seconds(deployment.spec.progress_deadline_seconds.unwrap_or(600));
    (known.holds() && world.reached(deadline, Work::Deployment(id))).then_some(timed_out)
}
