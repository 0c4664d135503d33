use apimachinery::Quantity;
use apimachinery::validation::dns1123_label;
use serde_json::{Value, json};

use super::apps_v1::{Deployment, DeploymentMut};
use super::core_v1::{Container, Pod, PodMut, ResourceRequirements};
use super::prelude::*;

fn pod(spec: Value) -> Value {
    let mut pod = json!({"spec": spec});
    assert_eq!(Pod::builtin().normalize(&mut pod), Ok(Vec::new()));
    pod
}

#[test]
fn absent_values_read_as_zero_and_pointers_as_none() {
    let object = pod(json!({"priority": 0}));
    let spec = Pod::of(&object).spec();
    assert!(spec.node_name() == "" && !spec.host_network().value() && spec.volumes().is_empty());
    assert_eq!(spec.priority().value(), Some(0));
    assert_eq!(spec.active_deadline_seconds().value(), None);
    assert!(spec.security_context().or_zero().run_as_user().is_none());
    assert_eq!(spec.set_fields().map(|(name, _)| name).collect::<Vec<_>>(), ["priority"]);
}

#[test]
fn faults_have_the_path_and_the_value() {
    let container = json!({
        "name": "Web", "resources": {"limits": {"cpu": -0.5}}, "ports": [{}, {"hostPort": -1}],
    });
    let object = pod(json!({"ephemeralContainers": [container], "dnsConfig": {"options": [{}]}}));
    let spec = Pod::of(&object).spec();
    let container: Container = spec.ephemeral_containers().get(0).unwrap().cast();
    let limits = container.resources().limits();
    let options = spec.dns_config().or_zero().options();
    let faults = [
        (limits.get("cpu").unwrap().invalid("no"), r#"limits[cpu]: Invalid value: "-500m": no"#),
        (limits.entry("memory").required(""), "resources.limits[memory]: Required value"),
        (container.image().duplicate(), r#"Containers[0].image: Duplicate value: """#),
        (container.lifecycle().invalid(""), "Containers[0].lifecycle: Invalid value: null"),
        (
            container.ports().get(1).unwrap().host_port().invalid(""),
            "[1].hostPort: Invalid value: -1",
        ),
        (
            options.invalid(""),
            r#"spec.dnsConfig.options: Invalid value: [{"Name":"","Value":null}]"#,
        ),
        (options.at(options.trail().parent().field("x")).forbidden(""), "dnsConfig.x: Forbidden"),
    ];
    for (fault, ending) in faults {
        assert!(fault.to_string().ends_with(ending), "{fault}");
    }
    assert_eq!(container.name().check(dns1123_label)[0].field, "spec.ephemeralContainers[0].name");
}

#[test]
fn shared_structs_are_echoed_with_their_json_names() {
    let expressions = json!([{"operator": "Exists", "key": "b"}]);
    let selector = json!({"matchExpressions": expressions, "matchLabels": {"a": "1"}});
    let object = json!({"spec": {"selector": selector}});
    let echo = r#"{"matchLabels":{"a":"1"},"matchExpressions":[{"key":"b","operator":"Exists"}]}"#;
    assert_eq!(Deployment::of(&object).spec().selector().echo(), echo);
}

#[test]
fn equality_is_semantic() {
    let values = [json!({"limits": {"a": "1Ki"}}), json!({"limits": {"a": "1024"}, "claims": []})];
    let [a, b] = values.each_ref().map(ResourceRequirements::of);
    assert!(a.same_as(b) && !a.limits().same_as(b.requests()));

    let [nil, zero] = [pod(json!({})), pod(json!({"securityContext": {}}))];
    let [nil, zero] = [&nil, &zero].map(|object| Pod::of(object).spec());
    assert!(nil.immutable(zero).is_some());
    assert!(!nil.security_context().same_as(zero.security_context()));
}

#[test]
fn changes_leave_an_object_normalized() {
    let mut object = pod(json!({
        "priority": 0, "nodeName": "a", "hostname": "b", "nodeSelector": {"a": "b"},
        "tolerations": [{"key": "a"}], "overhead": {"cpu": "1"},
    }));
    let mut twin = PodMut::of(&mut object);
    let mut spec = twin.spec();
    spec.priority().set_default(7);
    spec.hostname().set_default("other");
    spec.dns_policy().set_default("Default");
    spec.node_name().set("");
    spec.node_selector().remove("a");
    spec.tolerations().retain(|toleration| toleration.key() != "a");
    spec.overhead().update(|amount| Some(amount.value() + Quantity::from_milli(500)));
    spec.os().get_or_insert();
    assert_eq!(spec.volumes().iter_mut().count(), 0);
    spec.containers().push_new().args().set(["a", "b"]);

    let expected = pod(json!({
        "priority": 0, "hostname": "b", "dnsPolicy": "Default", "overhead": {"cpu": "1500m"},
        "os": {}, "containers": [{"args": ["a", "b"]}],
    }));
    assert_eq!(object, expected);
}

#[test]
fn a_struct_is_reset_or_copied_whole() {
    let old = json!({"status": {"replicas": 2}});
    let mut new = json!({"spec": {"paused": true}, "status": {"replicas": 5}});
    let mut deployment = DeploymentMut::of(&mut new);
    deployment.status().set(Deployment::of(&old).status());
    deployment.spec().clear();
    let template = json!({"metadata": {}, "spec": {"containers": null}});
    let spec = json!({"selector": null, "strategy": {}, "template": template});
    assert_eq!(new, json!({"spec": spec, "status": {"replicas": 2}}));
}
