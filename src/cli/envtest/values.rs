//! Some of kube-apiserver's flags are supported only with certain values.

use openapi::builtin;

use super::arguments::{Arguments, is_among, parse_switch};
use super::feature_gates;
use super::upstream::{ABSENT_PLUGINS, APISERVER, DEFAULT_PLUGINS, IDLE_PLUGINS};

/// Switches that can't be turned, with their position.
const FIXED_SWITCHES: [(&str, bool); 3] = [
    ("allow-privileged", true),
    ("enable-bootstrap-token-auth", false),
    ("enable-garbage-collector", true),
];

pub fn refuse_unsupported(flags: &Arguments) -> Result<(), String> {
    type Check = fn(&str) -> bool;
    let checks: [(&str, Check); 9] = [
        ("authorization-mode", |mode| matches!(mode, "RBAC" | "AlwaysAllow")),
        ("default-not-ready-toleration-seconds", |seconds| seconds == "300"),
        ("default-unreachable-toleration-seconds", |seconds| seconds == "300"),
        ("disable-admission-plugins", |it| has_plugin(it) || is_among(ABSENT_PLUGINS, it)),
        ("emulated-version", |version| matches!(version, "1.34" | "kube=1.34")),
        ("enable-admission-plugins", has_plugin),
        ("feature-gates", feature_gates::changes_nothing),
        ("runtime-config", keeps_the_served_versions),
        ("service-node-port-range", |range| range == "30000-32767"),
    ];
    for (name, is_supported) in checks {
        if let Some(value) = flags.list(name).into_iter().find(|value| !is_supported(value)) {
            return Err(APISERVER.refusal(&format!("--{name}={value}")));
        }
    }
    for (name, position) in FIXED_SWITCHES {
        if flags.switch(name)? == Some(!position) {
            return Err(APISERVER.refusal(&format!("--{name}={}", !position)));
        }
    }
    let disabled = flags.list("disable-admission-plugins");
    match flags.list("enable-admission-plugins").iter().find(|it| disabled.contains(it)) {
        Some(plugin) => Err(format!("the admission plugin {plugin} is both enabled and disabled")),
        None => Ok(()),
    }
}

fn has_plugin(name: &str) -> bool {
    is_among(DEFAULT_PLUGINS, name) || is_among(IDLE_PLUGINS, name)
}

/// Whether an item of `--runtime-config` turns on what is served, or off what isn't.
fn keeps_the_served_versions(setting: &str) -> bool {
    let (key, value) = setting.split_once('=').unwrap_or((setting, ""));
    let key = key.trim();
    let is_served = matches!(key, "api/ga" | "api/v1")
        || builtin::resources().any(|resource| resource.api_version() == key);
    let mut version = key.split('/').skip(1).take(1);
    match parse_switch(key, Some(value.trim()).filter(|it| !it.is_empty()).unwrap_or("true")) {
        Ok(true) => is_served,
        Ok(false) => version.any(|it| it.contains("alpha") || it.contains("beta")),
        Err(_) => false,
    }
}
