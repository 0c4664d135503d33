//! Whether a change to an object can change a run.

use std::sync::Arc;

use super::machine::{MachineSet, SetSpec};
use super::object::{Body, Object};
use super::pod::{Pod, Template};
use super::settings::Settings;
use super::workloads::{CronJobSpec, JobSpec, JobTemplate, ReplicatedSpec};
use crate::keys;

impl Object {
    /// Whether it differs from `other` only in what the model doesn't read, such as an image.
    pub fn acts_like(&self, other: &Self) -> bool {
        match (&self.body, &other.body) {
            (Body::Pod(a), Body::Pod(b)) => pod(a) == pod(b),
            (Body::MachineSet(a), Body::MachineSet(b)) => pool(a) == pool(b),
            (Body::Deployment(a), Body::Deployment(b)) => {
                replicated(&a.spec) == replicated(&b.spec)
            }
            (Body::ReplicaSet(a), Body::ReplicaSet(b)) => {
                replicated(&a.spec) == replicated(&b.spec)
            }
            (Body::StatefulSet(a), Body::StatefulSet(b)) => {
                replicated(&a.spec) == replicated(&b.spec)
            }
            (Body::DaemonSet(a), Body::DaemonSet(b)) => replicated(&a.spec) == replicated(&b.spec),
            (Body::Job(a), Body::Job(b)) => job(&a.spec) == job(&b.spec),
            (Body::CronJob(a), Body::CronJob(b)) => cron_job(&a.spec) == cron_job(&b.spec),
            (Body::Budget(a), Body::Budget(b)) => a.spec == b.spec,
            (Body::Namespace(a), Body::Namespace(b)) => a.labels == b.labels,
            (Body::PriorityClass(a), Body::PriorityClass(b)) => {
                (a.value, a.global_default, &a.preemption_policy)
                    == (b.value, b.global_default, &b.preemption_policy)
            }
            (Body::ClusterAutoscaler(_, a), Body::ClusterAutoscaler(_, b)) => {
                settings(a) == settings(b)
            }
            (Body::MachineAutoscaler(_, a), Body::MachineAutoscaler(_, b)) => a == b,
            (Body::Inert(..), Body::Inert(..)) => true,
            _ => false,
        }
    }
}

fn pod(pod: &Pod) -> Pod {
    Pod {
        meta: Default::default(),
        warning: None,
        shape: pod.shape.edited(|shape| shape.containers.clear()),
        ..pod.clone()
    }
}

fn template(template: &Template) -> Template {
    Template { pod: pod(&template.pod), ..Template::default() }
}

fn replicated(spec: &ReplicatedSpec) -> ReplicatedSpec {
    ReplicatedSpec { template: template(&spec.template), ..spec.clone() }
}

fn job(spec: &JobSpec) -> JobSpec {
    // A Job's labels hold its uid, which is new each time that it is checked.
    let mut template = template(&spec.template);
    template.pod.shape = template
        .pod
        .shape
        .edited(|shape| shape.labels.retain(|key, _| !key.ends_with("controller-uid")));
    JobSpec { template, ..spec.clone() }
}

fn cron_job(spec: &CronJobSpec) -> CronJobSpec {
    let job_template =
        JobTemplate { spec: Arc::new(job(&spec.job_template.spec)), ..JobTemplate::default() };
    CronJobSpec { job_template, ..spec.clone() }
}

fn settings(settings: &Settings) -> Settings {
    Settings { warnings: Vec::new(), ..settings.clone() }
}

fn pool(set: &MachineSet) -> impl PartialEq {
    let SetSpec { delete_policy, machine, hardware, limits, options, .. } = &*set.spec;
    let is_paused = set.meta.annotations.contains_key(keys::PAUSED);
    (set.replicas, is_paused, delete_policy, machine, hardware, limits, options)
}
