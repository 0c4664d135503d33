//! The ControllerRevisions of a StatefulSet or DaemonSet, which `kubectl rollout` reads.

use std::cmp::Reverse;

use serde_json::json;

use crate::cluster::Stored;
use crate::keys;
use crate::kind::Kind;
use crate::names::Name;
use crate::objects::{ControllerRevision, Meta, ReplicatedSpec};
use crate::world::{Outcome, Patch, World};

/// The name of the revision that holds a set's present template.
pub(super) fn name_of(set: &Meta, spec: &ReplicatedSpec) -> Name {
    // A StatefulSet's Pods have it as a label's value.
    format!("{}-{}", &set.name[..set.name.floor_char_boundary(52)], spec.template.hash).into()
}

/// Makes the present template the latest revision, and drops the oldest past the history's limit.
/// Those that Pods have stay, as does `current`.
pub(super) fn record<T: Stored>(
    world: &mut World,
    set: &T,
    spec: &ReplicatedSpec,
    current: &str,
) -> Outcome {
    let meta = set.meta();
    if meta.is_deleted() {
        return Ok(());
    }
    let (key, name) = (meta.owner_key(T::KIND), name_of(meta, spec));
    let mut older = world.revisions.copy_owned_by(key);
    older.retain(|(_, each)| each.meta.name != name && !each.meta.is_deleted());
    older.sort_by_key(|(_, each)| Reverse(each.revision));
    let number = older.first().map_or(0, |(_, each)| each.revision).saturating_add(1);

    match world.revisions.find(&meta.namespace, &name).map(|(id, found)| (id, found.clone())) {
        None => create(world, T::KIND, meta, spec, number).map_err(|refusal| {
            world.report(set, "FailedCreate", "Error creating a ControllerRevision", refusal)
        })?,
        Some((id, found)) if found.meta.controller().is_none() => {
            world.set_controller(id, Some(meta.reference(T::KIND)))?
        }
        Some((id, found)) if found.meta.controller_key() == key && found.revision < number => {
            let body = || json!({"revision": number});
            world.patch(id, Patch::Object, body, |found| found.revision = number)?
        }
        Some(_) => {}
    }

    // A StatefulSet's Pods are labelled with the revision's name, and a DaemonSet's with its end.
    let in_use = || world.broods.get(&key).into_iter().flat_map(|brood| brood.revisions.keys());
    older.retain(|(_, each)| {
        *each.meta.name != *current && !in_use().any(|label| each.meta.name.ends_with(&**label))
    });
    let limit = usize::try_from(spec.revision_history_limit.unwrap_or(10)).unwrap_or(0);
    older.into_iter().skip(limit).try_for_each(|(id, _)| world.delete(id))
}

fn create(
    world: &mut World,
    kind: Kind,
    set: &Meta,
    spec: &ReplicatedSpec,
    revision: i64,
) -> Outcome {
    let mut meta = set.child(kind);
    (meta.name, meta.labels) = (name_of(set, spec), spec.template.labels().clone());
    let label =
        if kind == Kind::DaemonSet { keys::REVISION_HASH } else { "controller.kubernetes.io/hash" };
    meta.labels.insert(label.into(), spec.template.hash.clone());
    meta.annotations.clone_from(&set.annotations);
    let body = || {
        let mut template = spec.template.to_json();
        template["$patch"] = "replace".into();
        json!({"revision": revision, "data": {"spec": {"template": template}}})
    };
    let template = Some(spec.template.clone());
    world.create(ControllerRevision { meta, revision, template }, body).map(drop)
}
