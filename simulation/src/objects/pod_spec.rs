//! A PodSpec, and the shape and run time that follow from it.

use std::collections::BTreeMap;
use std::time::Duration;

use apimachinery::Quantity;
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::constraints::{Affinity, Spread, Toleration};
use super::meta::Meta;
use super::shape::{Container, HostPort, Role, Shape};
use crate::keys;
use crate::kind::Kind;
use crate::names::{Labels, Name};
use crate::resources::{MIB, Resources};
use crate::time::parse_duration;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct PodSpec {
    pub node_name: Name,
    pub scheduling_gates: Vec<IgnoredAny>,
    pub affinity: Affinity,
    pub resource_claims: Vec<IgnoredAny>,
    containers: Vec<ContainerSpec>,
    init_containers: Vec<ContainerSpec>,
    resources: Requirements,
    overhead: Resources,
    node_selector: Labels,
    tolerations: Vec<Toleration>,
    topology_spread_constraints: Vec<Spread>,
    host_network: bool,
    priority: Option<i32>,
    priority_class_name: Name,
    preemption_policy: Name,
    scheduler_name: Name,
    restart_policy: Name,
    termination_grace_period_seconds: Option<i64>,
    volumes: Vec<Volume>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct ContainerSpec {
    name: Name,
    image: Name,
    command: Vec<String>,
    args: Vec<String>,
    resources: Requirements,
    ports: Vec<Port>,
    restart_policy: Name,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Requirements {
    requests: BTreeMap<String, Quantity>,
    limits: BTreeMap<String, Quantity>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Port {
    container_port: i32,
    host_port: i32,
    protocol: Option<Name>,
    #[serde(rename = "hostIP")]
    host_ip: Option<Name>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Volume {
    name: Name,
    host_path: Option<IgnoredAny>,
    empty_dir: Option<EmptyDir>,
    #[serde(alias = "ephemeral")]
    persistent_volume_claim: Option<IgnoredAny>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct EmptyDir {
    medium: String,
}

impl Requirements {
    /// `base`, with each request over it. A missing request is the limit.
    fn over(&self, mut base: Resources) -> Resources {
        for (name, amount) in self.limits.iter().chain(&self.requests) {
            base.set_quantity(name, *amount);
        }
        base
    }
}

impl ContainerSpec {
    fn is_sidecar(&self) -> bool {
        &*self.restart_policy == "Always"
    }

    /// The time that it sleeps, if that is its whole command, with or without a shell.
    fn sleep(&self) -> Option<Duration> {
        let words = self.command.iter().chain(&self.args).flat_map(|part| part.split_whitespace());
        let words: Vec<&str> = words.collect();
        let program =
            |word: &str, names: &[&str]| names.contains(&word.rsplit('/').next().unwrap_or(word));
        let command = match words[..] {
            [shell, "-c", ref rest @ ..] if program(shell, &["sh", "bash", "ash"]) => rest,
            ref all => all,
        };
        let [sleep, time] = command else { return None };
        let (number, unit) = [('s', 1.0), ('m', 60.0), ('h', 3600.0), ('d', 86_400.0)]
            .into_iter()
            .find_map(|(suffix, unit)| Some((time.strip_suffix(suffix)?, unit)))
            .unwrap_or((time, 1.0));
        let time = Duration::try_from_secs_f64(number.parse::<f64>().ok()? * unit).ok();
        time.filter(|_| program(sleep, &["sleep"]))
    }
}

impl PodSpec {
    /// How long the Pod runs. A container that is always restarted sleeps for ever.
    pub fn run_time(&self, meta: &Meta) -> Option<Duration> {
        if let Some(text) = meta.annotation(keys::RUN_TIME) {
            return parse_run_time(text);
        }
        if !matches!(&*self.restart_policy, "Never" | "OnFailure") {
            return None;
        }
        let sleeps: Option<Vec<_>> = self.containers.iter().map(ContainerSpec::sleep).collect();
        sleeps?.into_iter().max()
    }

    /// The most that its containers need at once, if one that asks for nothing needs `default`.
    fn requests(&self, default: &Resources) -> Resources {
        let (mut running, mut peak) = (Resources::default(), Resources::default());
        for container in &self.init_containers {
            let mut at_once = container.resources.over(default.clone());
            at_once += &running;
            peak.raise_to(&at_once);
            if container.is_sidecar() {
                running = at_once;
            }
        }
        for container in &self.containers {
            running += &container.resources.over(default.clone());
        }
        peak.raise_to(&running);
        for (name, amount) in &self.resources.requests {
            peak.set_quantity(name, *amount);
        }
        peak += &self.overhead;
        Resources { pods: 1, ..peak }
    }

    pub fn has_volume_claims(&self) -> bool {
        self.volumes.iter().any(|volume| volume.persistent_volume_claim.is_some())
    }

    fn host_ports(&self) -> Vec<HostPort> {
        let sidecars = self.init_containers.iter().filter(|container| container.is_sidecar());
        let ports = sidecars.chain(&self.containers).flat_map(|container| &container.ports);
        ports
            .map(|port| HostPort {
                port: if self.host_network { port.container_port } else { port.host_port },
                protocol: port.protocol.clone().unwrap_or_else(|| "TCP".into()),
                address: port.host_ip.clone().filter(|ip| !matches!(&**ip, "" | "0.0.0.0")),
            })
            .filter(|port| port.port > 0)
            .collect()
    }

    fn local_volume(&self, meta: &Meta) -> Option<Name> {
        let safe = meta.annotation(keys::SAFE_VOLUMES).unwrap_or("");
        let on_disk = |volume: &&Volume| {
            volume.host_path.is_some()
                || volume.empty_dir.as_ref().is_some_and(|dir| dir.medium != "Memory")
        };
        let mut names = self.volumes.iter().filter(on_disk).map(|volume| &volume.name);
        names.find(|name| !safe.split(',').any(|each| each == &***name)).cloned()
    }

    pub fn into_shape(self, meta: &Meta) -> Shape {
        let scored =
            self.requests(&Resources { cpu: 100, memory: 200 * MIB, ..Resources::default() });
        let init = self.init_containers.iter();
        let init =
            init.map(|each| (each, if each.is_sidecar() { Role::Sidecar } else { Role::Init }));
        let containers = init.chain(self.containers.iter().map(|each| (each, Role::Main)));
        let containers = containers
            .map(|(each, role)| Container {
                name: each.name.clone(),
                image: each.image.clone(),
                role,
            })
            .collect();
        Shape {
            id: 0,
            peer_id: 0,
            namespace: meta.namespace.clone(),
            labels: meta.labels.clone(),
            requests: self.requests(&Resources::default()),
            scored: [scored.cpu, scored.memory],
            ports: self.host_ports(),
            local_volume: self.local_volume(meta),
            containers,
            node_selector: self.node_selector,
            affinity: self.affinity,
            tolerations: self.tolerations,
            spread: self.topology_spread_constraints,
            priority: self.priority,
            priority_class: self.priority_class_name,
            never_preempts: &*self.preemption_policy == "Never",
            other_scheduler: Some(self.scheduler_name)
                .filter(|name| !matches!(&**name, "" | "default-scheduler")),
            daemon: meta.controller_kind() == Some(Kind::DaemonSet)
                || meta.annotation("cluster-autoscaler.kubernetes.io/daemonset-pod")
                    == Some("true"),
            mirror: meta.annotation("kubernetes.io/config.mirror").is_some(),
            safe_to_evict: meta.annotation(keys::SAFE_TO_EVICT).and_then(|text| text.parse().ok()),
            scale_up_delay: meta
                .annotation(keys::SCALE_UP_DELAY)
                .and_then(parse_duration)
                .unwrap_or_default(),
            grace_seconds: self.termination_grace_period_seconds.unwrap_or(30),
        }
    }
}

/// A Go duration, or a count of seconds.
pub(super) fn parse_run_time(text: &str) -> Option<Duration> {
    parse_duration(text).or_else(|| text.trim().parse().ok().map(Duration::from_secs))
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn spec(value: Value) -> PodSpec {
        serde_json::from_value(value).unwrap()
    }

    #[test]
    fn a_request_is_the_peak_of_containers_that_run_at_once() {
        let cpu = |amount: &str| json!({"requests": {"cpu": amount}});
        let pod = spec(json!({
            "initContainers": [
                {"restartPolicy": "Always", "resources": cpu("200m")},
                {"resources": cpu("1")},
            ],
            "containers": [{"resources": cpu("500m")}, {"resources": {"limits": {"memory": "1Mi"}}}],
            "overhead": {"cpu": "10m"},
        }));
        let requests = pod.requests(&Resources::default());
        assert_eq!((requests.cpu, requests.memory, requests.pods), (1210, MIB, 1));
    }

    #[test]
    fn a_pod_that_only_sleeps_runs_that_long() {
        for (policy, command, seconds) in [
            ("Never", json!(["sleep", "300"]), Some(300)),
            ("OnFailure", json!(["/bin/sh", "-c", "sleep 2m"]), Some(120)),
            ("Never", json!(["sleep", "infinity"]), None),
            ("Never", json!(["sh", "-c", "sleep 5 && serve"]), None),
            ("Never", json!(["echo", "5"]), None),
            ("Always", json!(["sleep", "300"]), None),
        ] {
            let pod = spec(json!({"restartPolicy": policy, "containers": [{"command": command}]}));
            assert_eq!(
                pod.run_time(&Meta::default()),
                seconds.map(Duration::from_secs),
                "{command}"
            );
        }
    }
}
