//! StatefulSet.

use std::collections::BTreeSet;

use apimachinery::field::FieldError;
use apimachinery::time::Time;
use apimachinery::validation::dns1123_label;
use apimachinery::{Object, Subresource};
use openapi::view::apps_v1::{
    StatefulSet, StatefulSetMut, StatefulSetSpec, StatefulSetSpecMut, StatefulSetUpdateStrategy,
};
use openapi::view::core_v1::{PodTemplateSpec, PodTemplateSpecMut};
use openapi::view::prelude::*;
use serde_json::{Value, json};

use crate::catalog::{Column, Request, Resource, Strategy, age_cell};
use crate::kinds::common::rules::non_negative;
use crate::kinds::common::{metadata, status};
use crate::kinds::core::pod::template;
use crate::kinds::core::{checks, claim, resources, workload};
use crate::kinds::scale::Replicas;
use crate::registry::Kind;

pub fn kind() -> Kind {
    let mut resource = Resource::built_in("apps/v1", "statefulsets", StatefulSets);
    let scale =
        Replicas(|object| workload::selector_text(StatefulSet::of(object).spec().selector()));
    resource.subresources.insert(0, scale.subresource());
    resource.into()
}

struct StatefulSets;

impl Strategy for StatefulSets {
    fn allows_unconditional_update(&self) -> bool {
        true
    }

    fn apply_defaults(&self, object: &mut Value) {
        apply_defaults(StatefulSetMut::of(object));
    }

    fn prepare_for_create(&self, _: &Request, object: &mut Value) {
        status::prepare_for_create::<StatefulSet>(object);
        drop_gated_fields(StatefulSetMut::of(object).spec());
    }

    fn prepare_for_update(&self, request: &Request, new: &mut Value, old: &Value) {
        drop_gated_fields(StatefulSetMut::of(new).spec());
        status::prepare_for_update(request, new, old);
    }

    fn reset_fields(&self, subresource: Option<Subresource>) -> &'static [&'static [&'static str]] {
        status::reset_fields(subresource)
    }

    fn validate(&self, object: &Value) -> Vec<FieldError> {
        validate(object, None)
    }

    fn validate_update(&self, request: &Request, new: &Value, old: &Value) -> Vec<FieldError> {
        match request.subresource() {
            Some(_) => validate_status(new, old),
            None => validate(new, Some(old)),
        }
    }

    fn warnings(&self, new: &Value, old: Option<&Value>) -> Vec<String> {
        let spec = StatefulSet::of(new).spec();
        let mut warnings = workload::warnings(new, old, spec.template());
        for each in spec.volume_claim_templates() {
            // Upstream has two paths for it, and neither is the true one.
            let path = if old.is_some() { each.trail().field("Spec") } else { each.trail() };
            warnings.extend(claim::spec::spec_warnings(each.spec().at(path)));
        }
        if spec.revision_history_limit().or_zero() < 0 {
            let why =
                "a negative value retains all historical revisions; a value >= 0 is recommended";
            warnings.push(format!("spec.revisionHistoryLimit: {why}"));
        }
        warnings
    }

    fn columns(&self) -> Vec<Column> {
        let ready = Column::text("Ready", "How many of the wanted Pods are ready.");
        let mut columns = workload::with_template_columns([Column::name(), ready, Column::age()]);
        columns.retain(|column| column.name != "Selector");
        columns
    }

    fn cells(&self, object: &Value, now: Time) -> Vec<Value> {
        let (spec, status) = (StatefulSet::of(object).spec(), StatefulSet::of(object).status());
        let ready = format!("{}/{}", status.ready_replicas(), spec.replicas().or_zero());
        let [names, images] = workload::container_cells(spec.template());
        vec![object.name().into(), ready.into(), age_cell(object, now), names, images]
    }
}

fn apply_defaults(mut set: StatefulSetMut<'_>) {
    let mut spec = set.spec();
    spec.replicas().set_default(1);
    spec.revision_history_limit().set_default(10);
    spec.pod_management_policy().set_default("OrderedReady");
    let mut strategy = spec.update_strategy();
    if strategy.view().r#type().is_empty() {
        strategy.r#type().set("RollingUpdate");
        strategy.rolling_update().get_or_insert();
    }
    if let Some(mut rolling) = strategy.rolling_update().get_mut() {
        rolling.partition().set_default(0);
    }
    let mut retention = spec.persistent_volume_claim_retention_policy().get_or_insert();
    retention.when_deleted().set_default("Retain");
    retention.when_scaled().set_default("Retain");
    for mut each in spec.volume_claim_templates().iter_mut() {
        each.api_version().set("v1");
        each.kind().set("PersistentVolumeClaim");
        claim::spec::default_spec(each.spec());
        let mut status = each.status();
        status.phase().set_default("Pending");
        resources::round_up(status.capacity());
        resources::round_up(status.allocated_resources());
    }
    template::apply_defaults(spec.template());
}

fn drop_gated_fields(mut spec: StatefulSetSpecMut<'_>) {
    if let Some(mut rolling) = spec.update_strategy().rolling_update().get_mut() {
        rolling.max_unavailable().clear();
    }
    template::drop_gated_fields(spec.template());
}

fn validate(new: &Value, old: Option<&Value>) -> Vec<FieldError> {
    let spec = StatefulSet::of(new).spec();
    let mut errors = workload::metadata_errors(new, old, dns1123_label);
    let management = spec.pod_management_policy();
    if !matches!(management.value(), "OrderedReady" | "Parallel") {
        errors.push(management.invalid("must be 'OrderedReady' or 'Parallel'"));
    }
    errors.extend(strategy_error(spec.update_strategy()));
    let retention = spec.persistent_volume_claim_retention_policy().or_zero();
    for policy in [retention.when_deleted(), retention.when_scaled()] {
        errors.extend(policy.one_of(&["Retain", "Delete"]));
    }
    // What can't change is judged only once.
    for each in spec.volume_claim_templates().iter().filter(|_| old.is_none()) {
        errors.extend(claim::spec::validate_spec(each.spec()));
    }
    let start = spec.ordinals().or_zero().start();
    errors.extend(non_negative([spec.replicas().or_zero(), spec.min_ready_seconds(), start]));
    if old.is_none() {
        errors.extend(checks::optional(spec.service_name(), dns1123_label));
    }

    workload::validate_selector(spec.selector(), "statefulset", &mut errors);
    if workload::is_malformed(spec.selector()) {
        errors.push(spec.selector().invalid(""));
    } else {
        errors.extend(workload::mismatch(spec.selector(), spec.template()));
        let completed = completed_template(spec);
        template::validate(
            PodTemplateSpec::of(&completed).at(spec.template().trail()),
            &mut errors,
        );
        template::validate_metadata(spec.template(), &mut errors);
    }
    workload::validate_endless(spec.template(), "StatefulSet", &mut errors);
    errors.extend(old.and_then(|old| change_error(spec, StatefulSet::of(old).spec())));
    errors
}

fn strategy_error(strategy: StatefulSetUpdateStrategy<'_>) -> Option<FieldError> {
    let rolling = strategy.rolling_update().get();
    match strategy.r#type().value() {
        "OnDelete" => Some(rolling?.invalid("only allowed for updateStrategy 'RollingUpdate'")),
        "RollingUpdate" => rolling?.partition().or_zero().non_negative(),
        _ => Some(strategy.invalid("must be 'RollingUpdate' or 'OnDelete'")),
    }
}

/// The template as the controller will use it: with a volume for each claim, and no host name.
fn completed_template(spec: StatefulSetSpec<'_>) -> Value {
    let claims = spec.volume_claim_templates().iter().map(|each| each.metadata().name().value());
    let claims: BTreeSet<_> = claims.collect();
    let of_claims = claims
        .iter()
        .map(|name| json!({"name": name, "persistentVolumeClaim": {"claimName": name}}));
    let own =
        spec.template().spec().volumes().iter().filter(|each| !claims.contains(&*each.name()));
    let mut completed = spec.template().json().clone();
    let mut template = PodTemplateSpecMut::of(&mut completed);
    let mut pod = template.spec();
    pod.volumes().set(Vec::from_iter(of_claims.chain(own.map(|each| each.json().clone()))));
    pod.hostname().clear();
    pod.subdomain().clear();
    completed
}

fn change_error(new: StatefulSetSpec<'_>, old: StatefulSetSpec<'_>) -> Option<FieldError> {
    let is_same = new.selector().same_as(old.selector())
        && new.volume_claim_templates().same_as(old.volume_claim_templates())
        && new.service_name() == old.service_name()
        && new.pod_management_policy() == old.pod_management_policy();
    (!is_same).then(|| {
        new.forbidden(
            "updates to statefulset spec for fields other than 'replicas', 'ordinals', 'template', \
             'updateStrategy', 'revisionHistoryLimit', 'persistentVolumeClaimRetentionPolicy' and \
             'minReadySeconds' are forbidden",
        )
    })
}

fn validate_status(new: &Value, old: &Value) -> Vec<FieldError> {
    let (status, before) = (StatefulSet::of(new).status(), StatefulSet::of(old).status());
    let (ready, available) = (status.ready_replicas(), status.available_replicas());
    let parts = [ready, status.current_replicas(), status.updated_replicas(), available];
    let mut errors = Vec::from_iter(status.replicas().non_negative());
    errors.extend(non_negative(parts));
    errors.extend(non_negative([status.observed_generation(), status.collision_count().or_zero()]));
    workload::validate_counts(
        status.replicas(),
        &parts,
        [ready, available],
        "status.readyReplicas",
        &mut errors,
    );
    errors.extend(metadata::update_errors(new, old));
    errors.extend(workload::collision_error(status.collision_count(), before.collision_count()));
    errors
}
