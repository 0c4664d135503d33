//! The three sorts of container.

use std::collections::{BTreeSet, HashSet};

use apimachinery::field::FieldError;
use apimachinery::validation::dns1123_label;
use openapi::view::core_v1::{Container, PodSpec};
use openapi::view::prelude::*;

use super::{env, mounts, network, probes, requirements, security};
use crate::kinds::common::rules::forbid;
use crate::kinds::core::checks;
use crate::kinds::core::pod::parts::is_sidecar;
use crate::kinds::core::volume::Mountable;

/// What a container may refer to in its Pod.
pub struct Context<'a, 'b> {
    pub spec: PodSpec<'a>,
    pub volumes: Mountable<'a>,
    pub claims: &'b BTreeSet<&'a str>,
}

pub fn padded_image(container: Container<'_>) -> Option<FieldError> {
    let image = container.image();
    (image != image.trim()).then(|| image.invalid("must not have leading or trailing whitespace"))
}

impl<'a> Context<'a, '_> {
    pub fn validate_all(&self, errors: &mut Vec<FieldError>) {
        let mut names = HashSet::new();
        self.validate_regular(&mut names, errors);
        self.validate_init(&mut names, errors);
        self.validate_ephemeral(names, errors);
    }

    fn validate_regular(&self, names: &mut HashSet<&'a str>, errors: &mut Vec<FieldError>) {
        let containers = self.spec.containers();
        errors.extend(containers.is_empty().then(|| containers.required("")));
        for container in containers {
            let name = container.name();
            self.validate_common(container, errors);
            errors.extend(checks::unique(name, names));
            probes::validate(container, self.spec, errors);
        }
        network::validate_host_ports(containers, errors);
    }

    fn validate_init(&self, names: &mut HashSet<&'a str>, errors: &mut Vec<FieldError>) {
        let containers = self.spec.init_containers();
        for container in containers {
            let name = container.name();
            self.validate_common(container, errors);
            if names.contains(&*name) {
                errors.push(name.duplicate());
            } else if !name.is_empty() {
                names.insert(name.value());
            }
            // They run one by one, and upstream judges each as a list of its own.
            network::validate_host_ports([container.at(containers.trail().index(0))], errors);
            if is_sidecar(container) {
                probes::validate(container, self.spec, errors);
            } else {
                let why = "may not be set for init containers without restartPolicy=Always";
                errors.extend(forbid(container.lifecycle(), why));
                errors.extend(probes::all(container).into_iter().filter_map(|it| forbid(it, why)));
            }
        }
    }

    fn validate_ephemeral(&self, targets: HashSet<&'a str>, errors: &mut Vec<FieldError>) {
        const WHY: &str = "cannot be set for an Ephemeral Container";
        const FORBIDDEN: [&str; 7] = [
            "ports",
            "resources",
            "resizePolicy",
            "livenessProbe",
            "readinessProbe",
            "startupProbe",
            "lifecycle",
        ];
        let mut names = HashSet::new();
        for ephemeral in self.spec.ephemeral_containers() {
            let (container, name) = (ephemeral.cast::<Container>(), ephemeral.name());
            self.validate_common(container, errors);
            errors.extend(padded_image(container));
            if targets.contains(&*name) || !names.insert(name.value()) {
                errors.push(name.duplicate());
            }
            let target = ephemeral.target_container_name();
            if !target.is_empty() && !targets.contains(&*target) {
                errors.push(target.not_found());
            }
            let forbidden = container.set_fields().filter(|(field, _)| FORBIDDEN.contains(field));
            errors.extend(forbidden.map(|(_, path)| FieldError::forbidden(path, WHY)));
            for mount in container.volume_mounts() {
                errors.extend(forbid(mount.sub_path(), WHY));
                errors.extend(forbid(mount.sub_path_expr(), WHY));
            }
        }
    }

    fn validate_common(&self, container: Container<'a>, errors: &mut Vec<FieldError>) {
        errors.extend(checks::required(container.name(), dns1123_label));
        errors.extend(container.image().non_empty());
        let message_policy = container.termination_message_policy();
        errors.extend(message_policy.one_of(&["File", "FallbackToLogsOnError"]));
        network::validate_ports(container.ports(), errors);
        env::validate(container, errors);
        mounts::validate(container, &self.volumes, errors);
        errors.extend(container.image_pull_policy().one_of(&["Always", "IfNotPresent", "Never"]));
        requirements::validate_container(container.resources(), self.claims, errors);
        self.validate_resize_policy(container, errors);
        security::validate_container_context(container, self.spec, errors);
    }

    fn validate_resize_policy(&self, container: Container<'a>, errors: &mut Vec<FieldError>) {
        let (list, mut resources) = (container.resize_policy(), HashSet::new());
        for policy in list {
            let resource = policy.resource_name().at(list.trail());
            let restart = policy.restart_policy().at(list.trail());
            if !resources.insert(resource.value()) {
                errors.push(resource.at(policy.trail()).duplicate());
            }
            errors.extend(checks::required_one_of(resource, &["cpu", "memory"]));
            errors.extend(checks::required_one_of(restart, &["NotRequired", "RestartContainer"]));
            if self.spec.restart_policy() == "Never" && restart != "NotRequired" {
                errors
                    .push(restart.invalid("must be 'NotRequired' when `restartPolicy` is 'Never'"));
            }
        }
    }
}
