//! What the server adds to a new Pod.

use std::collections::HashSet;

use openapi::view::core_v1::{PodAffinityMut, PodAffinityTermMut, PodMut};
use openapi::view::meta_v1::ObjectMeta;
use openapi::view::prelude::*;
use serde_json::json;

use super::parts::{Condition, for_each_container, is_windows};
use super::validation::profiles::{APP_ARMOR, annotation_of, app_armor_field};
use super::{gates, resources, warnings};
use crate::catalog::Request;

const GATED: Condition = Condition {
    r#type: "PodScheduled",
    status: "False",
    reason: "SchedulingGated",
    message: "Scheduling is blocked due to non-empty scheduling gates",
};

pub fn prepare(request: &Request, mut pod: PodMut<'_>) {
    pod.metadata().generation().set(1);
    let qos_class = resources::qos_class(pod.view().spec());
    pod.status().set(json!({"phase": "Pending", "qosClass": qos_class}));
    gates::drop_from_spec(pod.spec());
    if !pod.view().spec().scheduling_gates().is_empty() {
        GATED.set(&mut pod, request.now);
    }
    let metadata = pod.view().metadata();
    let metadata =
        json!({"labels": metadata.labels().json(), "annotations": metadata.annotations().json()});
    let metadata = ObjectMeta::of(&metadata).at("metadata");
    select_by_label_keys(request, &mut pod, metadata.labels());
    if !is_windows(pod.view().spec()) {
        adopt_app_armor_annotations(request, &mut pod, metadata.annotations());
    }
}

/// Turns each of `matchLabelKeys` and `mismatchLabelKeys` into a requirement on the Pod's own value.
fn select_by_label_keys<'a>(request: &Request, pod: &mut PodMut<'_>, labels: Dict<'a, Text<'a>>) {
    let complete = |mut term: PodAffinityTermMut<'_>| {
        let sides =
            [(term.view().match_label_keys(), "In"), (term.view().mismatch_label_keys(), "NotIn")];
        // A Pod that is restored has been through this before.
        let present = term.view().label_selector().or_zero().match_expressions().iter();
        let present: HashSet<_> =
            present.filter(|_| request.is_restore()).map(|it| it.key().value()).collect();
        let mut requirements = Vec::new();
        for (keys, operator) in sides {
            requirements
                .extend(keys.values().filter(|key| !present.contains(key)).filter_map(|key| {
                Some(
                    json!({"key": key, "operator": operator, "values": [labels.get(key)?.value()]}),
                )
            }));
        }
        if let Some(mut selector) = term.label_selector().get_mut() {
            requirements.into_iter().for_each(|each| selector.match_expressions().push(each));
        }
    };
    let complete_all = |mut affinity: PodAffinityMut<'_>| {
        affinity
            .required_during_scheduling_ignored_during_execution()
            .iter_mut()
            .for_each(complete);
        for mut term in affinity.preferred_during_scheduling_ignored_during_execution().iter_mut() {
            complete(term.pod_affinity_term());
        }
    };
    let mut spec = pod.spec();
    if let Some(mut affinity) = spec.affinity().get_mut() {
        affinity.pod_affinity().get_mut().into_iter().for_each(complete_all);
        if let Some(mut anti) = affinity.pod_anti_affinity().get_mut() {
            complete_all(PodAffinityMut::of(anti.json_mut()));
        }
    }
    for mut constraint in spec.topology_spread_constraints().iter_mut() {
        complete(PodAffinityTermMut::of(constraint.json_mut()));
    }
}

fn adopt_app_armor_annotations<'a>(
    request: &Request,
    pod: &mut PodMut<'_>,
    annotations: Dict<'a, Text<'a>>,
) {
    let of_pod = pod.view().spec().security_context().or_zero().app_armor_profile().json().clone();
    for_each_container(&mut pod.spec(), |mut container| {
        let Some(annotation) = annotation_of(annotations, APP_ARMOR, container.view()) else {
            return;
        };
        let field = app_armor_field(&annotation);
        let has_own = container.view().security_context().or_zero().app_armor_profile().is_some();
        if !has_own && field.as_ref() != Some(&of_pod) {
            request.warnings.push(warnings::app_armor_annotation(annotation));
            if let Some(field) = field {
                container.security_context().get_or_insert().app_armor_profile().set(field);
            }
        }
    });
}
