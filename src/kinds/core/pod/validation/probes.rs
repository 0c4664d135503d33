//! Probes and lifecycle hooks.

use apimachinery::field::FieldError;
use openapi::view::core_v1::{Container, LifecycleHandler, PodSpec, Probe};
use openapi::view::prelude::*;

use crate::kinds::common::rules::non_negative;
use crate::kinds::core::checks::{self, port_or_name};

const HEADER_NAME: &str = "a valid HTTP header must consist of alphanumeric characters or '-' \
    (e.g. 'X-Header-Name', regex used for validation is '[-A-Za-z0-9]+')";

pub fn all(container: Container<'_>) -> [Opt<'_, Probe<'_>>; 3] {
    [container.liveness_probe(), container.readiness_probe(), container.startup_probe()]
}

pub fn validate(container: Container<'_>, spec: PodSpec<'_>, errors: &mut Vec<FieldError>) {
    let lifecycle = container.lifecycle().or_zero();
    for hook in lifecycle.post_start().into_iter().chain(lifecycle.pre_stop()) {
        validate_handler(hook, spec, errors);
    }
    for (probe, is_readiness) in all(container).into_iter().zip([false, true, false]) {
        let Some(probe) = probe.get() else { continue };
        validate_handler(probe.cast(), spec, errors);
        errors.extend(non_negative([
            probe.initial_delay_seconds(),
            probe.timeout_seconds(),
            probe.period_seconds(),
            probe.success_threshold(),
            probe.failure_threshold(),
        ]));
        if let Some(grace) = probe.termination_grace_period_seconds().get() {
            errors.extend((grace <= 0).then(|| grace.invalid("must be greater than 0")));
            errors
                .extend(is_readiness.then(|| grace.invalid("must not be set for readinessProbes")));
        }
        if !is_readiness && probe.success_threshold() != 1 {
            errors.push(probe.success_threshold().invalid("must be 1"));
        }
    }
}

/// A probe has the actions of a hook, but for `grpc` in the place of `sleep`.
fn validate_handler(hook: LifecycleHandler<'_>, spec: PodSpec<'_>, errors: &mut Vec<FieldError>) {
    let grpc = hook.cast::<Probe>().grpc().get();
    if let Some(command) = hook.exec().get().map(|exec| exec.command()) {
        errors.extend(command.is_empty().then(|| command.required("")));
    } else if let Some(get) = hook.http_get().get() {
        errors.extend(port_or_name(get.port()));
        errors.extend(get.scheme().one_of(&["HTTP", "HTTPS"]));
        for name in get.http_headers().iter().map(|header| header.name()) {
            if name.is_empty() || !name.chars().all(|c| c.is_ascii_alphanumeric() || c == '-') {
                errors.push(name.at(get.http_headers().trail()).invalid(HEADER_NAME));
            }
        }
    } else if let Some(socket) = hook.tcp_socket().get() {
        errors.extend(port_or_name(socket.port()));
    } else if let Some(grpc) = grpc {
        errors.extend(checks::port(grpc.port()));
    } else if let Some(sleep) = hook.sleep().get() {
        let grace = spec.termination_grace_period_seconds().or_zero().value();
        if !(0..=grace).contains(&sleep.seconds().value()) {
            errors.push(sleep.seconds().at(sleep.trail()).invalid(format!(
                "must be non-negative and less than terminationGracePeriodSeconds ({grace})"
            )));
        }
    } else {
        errors.push(hook.required("must specify a handler type"));
    }
    let actions = hook.set_fields().map(|(_, path)| path).chain(grpc.map(View::trail));
    let why = "may not specify more than 1 handler type";
    errors.extend(actions.skip(1).map(|path| FieldError::forbidden(path, why)));
}
