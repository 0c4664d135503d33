use apimachinery::codec::yaml;
use serde_json::{Value, json};

use super::{Converted, Faults, from_objects, to_objects};
use crate::manifest::Text;

const BLOCK: &str = include_str!("../../../examples/tkg/block.yaml");
const TEMPLATE: &str = include_str!("../../../examples/tkg/cluster-template.yaml");
const FLAT: &str = include_str!("../../../examples/tkg/cluster-config.yaml");
const SHELL: &str = include_str!("../../../examples/tkg/cluster.env");
const ONE_POOL: &str = "enable: true\nminSize0: 1\nmaxSize0: 5\n";

fn file(text: &str) -> Text {
    Text { name: "f".to_owned(), text: text.to_owned() }
}

fn owned(names: &[&str]) -> Vec<String> {
    names.iter().map(ToString::to_string).collect()
}

fn there(text: &str, names: &[&str]) -> Result<Converted<Vec<Value>>, Faults> {
    to_objects(&file(text), &owned(names), "ns")
}

fn back(objects: &[Value], names: &[&str]) -> Result<Converted<Value>, Faults> {
    let documents: Vec<_> = objects.iter().map(yaml::encode).collect();
    from_objects(&file(&documents.join("---\n")), &owned(names))
}

#[track_caller]
fn objects(text: &str) -> Vec<Value> {
    there(text, &[]).unwrap().output
}

fn notices<T>(converted: Result<Converted<T>, Faults>) -> Vec<String> {
    converted.unwrap().notices.iter().map(ToString::to_string).collect()
}

/// Each pool as `name min..max`.
fn pools(text: &str, names: &[&str]) -> Vec<String> {
    let describe = |object: &Value| {
        let (name, spec) = (object["metadata"]["name"].as_str().unwrap(), &object["spec"]);
        format!("{name} {}..{}", spec["minReplicas"], spec["maxReplicas"])
    };
    there(text, names).unwrap().output[1..].iter().map(describe).collect()
}

#[test]
fn a_block_becomes_objects_with_the_defaults_written_out() {
    let cluster = json!({
        "apiVersion": "autoscaling.openshift.io/v1",
        "kind": "ClusterAutoscaler",
        "metadata": {"name": "default"},
        "spec": {
            "maxNodeProvisionTime": "15m",
            "scaleDown": {
                "enabled": true,
                "delayAfterAdd": "10m",
                "delayAfterDelete": "10s",
                "delayAfterFailure": "3m",
                "unneededTime": "10m",
            },
        },
    });
    let target =
        json!({"apiVersion": "machine.openshift.io/v1beta1", "kind": "MachineSet", "name": "md-0"});
    let pool = json!({
        "apiVersion": "autoscaling.openshift.io/v1beta1",
        "kind": "MachineAutoscaler",
        "metadata": {"name": "md-0", "namespace": "ns"},
        "spec": {"minReplicas": 1, "maxReplicas": 5, "scaleTargetRef": target},
    });
    assert_eq!(objects(ONE_POOL), [cluster, pool]);
    assert_eq!(objects(BLOCK)[0]["spec"]["resourceLimits"], json!({"maxNodesTotal": 12}));
}

#[test]
fn every_form_gives_the_same_objects() {
    assert_eq!(objects(TEMPLATE), objects(BLOCK));
    assert_eq!(objects(SHELL), objects(FLAT));
    for text in [
        "enable: 'True'\nminSize0: ' 1'\nmaxSize0: 5.0\nmaxNodesTotal:\nother: [1]",
        "---\n---\nkind: Secret\n---\nautoscaler: {enable: yes, minSize0: 1, maxSize0: 5}",
        r#"{"ENABLE_AUTOSCALER": true, "WORKER_MACHINE_COUNT_0": 1, "AUTOSCALER_MAX_SIZE_0": 5}"#,
        "#!/bin/sh\nset -e\nENABLE_AUTOSCALER = 'true'\nAUTOSCALER_MIN_SIZE_0=1;\n  export\tAUTOSCALER_MAX_SIZE_0=5 # c",
        "export ENABLE_AUTOSCALER=1 AUTOSCALER_MIN_SIZE_0=1 \\\n AUTOSCALER_MAX_SIZE_0=\"5\"",
        "NOTE=a: b\nENABLE_AUTOSCALER=on\nAUTOSCALER_MAX_NODES_TOTAL= # none\nWORKER_MACHINE_COUNT_0=1\nAUTOSCALER_MAX_SIZE_0=4\nAUTOSCALER_MAX_SIZE_0=5",
    ] {
        assert_eq!(objects(text), objects(ONE_POOL), "{text}");
    }
}

#[test]
fn pools_are_named_in_order() {
    assert_eq!(pools(FLAT, &[]), ["md-0 1..5", "md-1 0..3", "md-2 2..8"]);
    assert_eq!(pools(FLAT, &["a", "b"]), ["a 1..5", "b 0..3", "md-2 2..8"]);
    let gap = format!("{ONE_POOL}WORKER_MACHINE_COUNT_1: 0\nWORKER_MACHINE_COUNT_2: 3");
    assert_eq!(pools(&gap, &[]), ["md-0 1..5", "md-2 3..3"]);
    assert_eq!(pools(&gap, &["a", "b"]), ["a 1..5", "b 3..3"]);
    assert_eq!(pools(&gap, &["a", "b", "c"]), ["a 1..5", "c 3..3"]);
    let clash = there(FLAT, &["md-1"]).unwrap_err();
    assert_eq!(clash.to_string(), "f: --pool: two pools would be named md-1");
}

/// Flat variables, with `W` for `WORKER_MACHINE_COUNT` and `MAX` for `AUTOSCALER_MAX_SIZE`.
fn planned(plan: &str, more: &str) -> String {
    let more = more.replace('W', "WORKER_MACHINE_COUNT").replace("MAX", "AUTOSCALER_MAX_SIZE");
    format!("ENABLE_AUTOSCALER=true\nCLUSTER_PLAN={plan}\n{more}")
}

#[test]
fn the_plan_decides_the_pools_and_their_worker_counts() {
    for (plan, more, expected) in [
        ("dev", "", &["md-0 1..1"][..]),
        ("dev", "W=2 MAX_0=5", &["md-0 2..5"]),
        ("devcc", "W=2 W_0=4 W_1=3 MAX_1=5", &["md-0 4..4"]),
        ("prod", "", &["md-0 1..1", "md-1 1..1", "md-2 1..1"]),
        ("prod", "W=8 MAX_2=9", &["md-0 3..3", "md-1 3..3", "md-2 2..9"]),
        ("Prod", "W=4 W_0=7 W_1=7", &["md-0 2..2", "md-1 1..1", "md-2 1..1"]),
        ("prodcc", "W=9 W_0=1 W_1=0 W_2=2", &["md-0 1..1", "md-2 2..2"]),
        ("", "W=2 MAX_0=5", &["md-0 2..5"]),
        ("", "W=9 W_0=1 W_1=2", &["md-0 1..1", "md-1 2..2"]),
    ] {
        assert_eq!(pools(&planned(plan, more), &[]), expected, "{plan} {more}");
    }
}

#[test]
fn what_the_plan_overrules_is_mentioned_or_refused() {
    let notice = |plan, more| notices(there(&planned(plan, more), &[])).join("\n");
    assert_eq!(
        notice("dev", "MAX_1=2"),
        "f:3: AUTOSCALER_MAX_SIZE_1: the plan dev has one pool; ignored"
    );
    assert!(notice("prod", "W_1=2").contains("the counts of all three pools or none"));
    assert!(notice("edge", "W_0=2").contains("neither dev nor prod"));
    assert!(
        there(&planned("prood", ""), &[]).unwrap_err().to_string().contains("neither dev nor prod")
    );
    for (more, expected) in [
        ("W=2", "f:2: CLUSTER_PLAN: prod needs at least 3 workers, and the counts add up to 2"),
        ("W_0=1 W_1=1 W_2=0", "add up to 2"),
        ("W=many", "f:3: WORKER_MACHINE_COUNT: must be a whole number"),
        ("W=8 MAX_1=2", "pool 1's share of WORKER_MACHINE_COUNT: 3 is above AUTOSCALER_MAX_SIZE_1"),
    ] {
        let faults = there(&planned("prod", more), &[]).unwrap_err().to_string();
        assert!(faults.contains(expected), "{more}\n{faults}");
    }
}

#[test]
fn the_way_back_gives_several_pools_a_plan_that_has_them() {
    let from_zero = |max| {
        let sizes = format!("AUTOSCALER_MIN_SIZE_0=0 MAX_0={max} AUTOSCALER_MIN_SIZE_1=0 MAX_1=1");
        objects(&planned("", &sizes))
    };
    let settings = back(&from_zero(5), &[]).unwrap().output;
    let counts = [0, 1, 2].map(|pool| settings[format!("WORKER_MACHINE_COUNT_{pool}")].clone());
    assert_eq!((&settings["CLUSTER_PLAN"], json!(counts)), (&json!("prod"), json!([2, 1, 0])));
    assert_eq!(objects(&yaml::encode(&settings)), from_zero(5));
    assert!(notices(back(&from_zero(1), &[]))[0].ends_with("CLUSTER_PLAN is left out"));
}

#[test]
fn durations_are_spelled_as_the_schema_demands() {
    for (given, expected) in [
        ("1h30m", "1h30m"),
        ("1.5h", "1.5h"),
        ("0", "0s"),
        ("+5m", "5m0s"),
        (".5h", "30m0s"),
        ("1h.5m", "1h0m30s"),
    ] {
        let objects = objects(&format!("{ONE_POOL}maxNodeProvisionTime: {given}"));
        assert_eq!(objects[0]["spec"]["maxNodeProvisionTime"], expected);
    }
}

#[test]
fn an_autoscaler_that_is_off_gives_a_notice_and_no_objects() {
    for text in ["", "enable: false\nmaxSize0: x", "minSize0: 1", "ENABLE_AUTOSCALER=\n", "A=b"] {
        assert!(objects(text).is_empty(), "{text}");
        assert!(notices(there(text, &[]))[0].contains("the autoscaler is off"), "{text}");
    }
    assert_eq!(back(&[], &[]).unwrap().output, json!({"enable": false}));
}

#[test]
fn what_is_ignored_is_mentioned() {
    assert_eq!(
        notices(there(&format!("{ONE_POOL}AUTOSCALER_MAX_SIZE_3: 1\nmaxSize0: 6"), &["a", "b"])),
        [
            "f:4: AUTOSCALER_MAX_SIZE_3: not a setting that converts; ignored",
            "f:5: maxSize0: set more than once; this value is used",
            "f: --pool b: the file has no sizes for this pool",
        ]
    );
}

#[test]
fn faults_name_the_key_as_it_was_written() {
    let block = |more: &str| format!("{ONE_POOL}{more}");
    let shell = |more: &str| format!("ENABLE_AUTOSCALER=true\nWORKER_MACHINE_COUNT_0=2\n{more}");
    for (text, expected) in [
        ("enable: maybe".to_owned(), r#"f:1: enable: must be true or false, not "maybe""#),
        (
            "enable: true".to_owned(),
            "f: minSize0: required, unless WORKER_MACHINE_COUNT_0 is set\nf: maxSize0: required",
        ),
        (block("minSize0: 6"), "f:4: minSize0: 6 is above maxSize0, which is 5"),
        (block("maxSize0: 0"), "f:4: maxSize0: must be a whole number from 1 to 2147483647"),
        (block("maxNodesTotal: 2147483648"), "f:4: maxNodesTotal: must be a whole number from 0"),
        (block("minSize0: -1"), "f:4: minSize0: must be a whole number"),
        (block("minSize0: 1.5"), "f:4: minSize0: must be a whole number"),
        (block("scaleDownUnneededTime: 600"), "f:4: scaleDownUnneededTime: must be a duration"),
        (block("scaleDownUnneededTime: -1m"), "f:4: scaleDownUnneededTime: must not be negative"),
        (block("AUTOSCALER_MAX_SIZE_0: 6"), "contradicts"),
        (block("---\nenable: true"), "f:5: the document on line 1 has autoscaler settings too"),
        (block("a: b: c"), "f:4: mapping values are not allowed"),
        (
            shell("AUTOSCALER_MAX_SIZE_0=1"),
            "f:2: WORKER_MACHINE_COUNT_0: 2 is above AUTOSCALER_MAX_SIZE_0",
        ),
        (shell("AUTOSCALER_MAX_SIZE_1=1"), "f: AUTOSCALER_MIN_SIZE_1: required"),
        (shell("AUTOSCALER_MAX_SIZE_0=$MAX"), "f:3: AUTOSCALER_MAX_SIZE_0: must be a whole number"),
        (shell("AUTOSCALER_MAX_SIZE_0: 3"), "f:3: AUTOSCALER_MAX_SIZE_0: expected"),
        (shell("AUTOSCALER_MAX_NODE_PROVISION_TIME=1h 30m"), r#"not "1h 30m""#),
        ("kind: MachineAutoscaler".to_owned(), "use --to tkg"),
    ] {
        let faults = there(&text, &[]).unwrap_err().to_string();
        assert!(faults.contains(expected), "{text}\n{faults}");
    }
}

#[test]
fn there_and_back_keeps_every_setting() {
    let block = json!({
        "enable": true,
        "minSize0": 0,
        "maxSize0": 2_147_483_647,
        "maxNodesTotal": 7,
        "maxNodeProvisionTime": "1m",
        "scaleDownDelayAfterAdd": "2m",
        "scaleDownDelayAfterDelete": "3m",
        "scaleDownDelayAfterFailure": "4m",
        "scaleDownUnneededTime": "5m",
    });
    let flat = json!({
        "ENABLE_AUTOSCALER": true,
        "CLUSTER_PLAN": "prod",
        "WORKER_MACHINE_COUNT_0": 1,
        "WORKER_MACHINE_COUNT_1": 0,
        "WORKER_MACHINE_COUNT_2": 3,
        "AUTOSCALER_MIN_SIZE_0": 1,
        "AUTOSCALER_MAX_SIZE_0": 2,
        "AUTOSCALER_MIN_SIZE_2": 3,
        "AUTOSCALER_MAX_SIZE_2": 4,
        "AUTOSCALER_MAX_NODES_TOTAL": 0,
        "AUTOSCALER_MAX_NODE_PROVISION_TIME": "1m",
        "AUTOSCALER_SCALE_DOWN_DELAY_AFTER_ADD": "2m",
        "AUTOSCALER_SCALE_DOWN_DELAY_AFTER_DELETE": "3m",
        "AUTOSCALER_SCALE_DOWN_DELAY_AFTER_FAILURE": "4m",
        "AUTOSCALER_SCALE_DOWN_UNNEEDED_TIME": "5m",
    });
    for settings in [block, flat] {
        let converted = back(&objects(&yaml::encode(&settings)), &[]).unwrap();
        assert_eq!((converted.output, converted.notices), (settings, vec![]));
    }
    let named = there(FLAT, &["z", "y", "x"]).unwrap().output;
    assert_eq!(objects(&yaml::encode(&back(&named, &[]).unwrap().output)), objects(FLAT));
}

#[test]
fn the_way_back_picks_pools_and_names_what_it_cannot_keep() {
    let mut objects = objects(FLAT);
    assert_eq!(back(&objects, &["md-2"]).unwrap().output["maxSize0"], 8);

    objects[0]["spec"]["scaleDown"]["enabled"] = false.into();
    let left_out = "f:11: spec.scaleDown.enabled: TKG has no such setting; left out";
    assert_eq!(notices(back(&objects, &[])), [left_out]);

    let fault = |objects: &[Value], names| back(objects, names).unwrap_err().to_string();
    assert!(fault(&objects, &["other"]).contains("--pool other"));
    assert!(fault(&objects[..1], &[]).contains("no MachineAutoscaler"));
    objects[1]["spec"]["minReplicas"] = 9.into();
    assert!(fault(&objects, &[]).contains("spec.minReplicas: 9 is above"));
    objects.push(objects[2].clone());
    assert!(fault(&objects, &[]).contains("at most 3 pools"));
}
