//! The operator's rules for a ClusterAutoscaler.

use apimachinery::Object;
use apimachinery::go::{aggregate, parse_duration, quote};
use serde_json::Value;

use super::Fault;

const DELAYS: [(&str, &str); 4] = [
    ("delayAfterAdd", "DelayAfterAdd"),
    ("delayAfterDelete", "DelayAfterDelete"),
    ("delayAfterFailure", "DelayAfterFailure"),
    ("unneededTime", "UnneededTime"),
];

pub fn faults(autoscaler: &Value, warnings: &mut Vec<String>) -> Vec<Fault> {
    let mut faults = Vec::new();
    if autoscaler.name() != "default" {
        let message =
            format!(r#"Name {} is invalid, only "default" is allowed"#, quote(autoscaler.name()));
        faults.push(("metadata.name".into(), message));
    }

    let spec = &autoscaler["spec"];
    let limits = &spec["resourceLimits"];
    if limits["maxNodesTotal"].as_i64().is_some_and(i64::is_negative) {
        let message = "ResourceLimits.MaxNodesTotal must be greater than 0";
        faults.push(("spec.resourceLimits.maxNodesTotal".into(), message.into()));
    }
    faults.extend(range_fault(&limits["cores"], "cores", "Cores"));
    faults.extend(range_fault(&limits["memory"], "memory", "Memory"));
    for (index, gpu) in limits.list(&["gpus"]).iter().enumerate() {
        let r#type = gpu.text(&["type"]);
        faults.extend(range_fault(gpu, &format!("gpus[{index}]"), &format!("GPUS.{type}")));
        warnings.extend(gpu_type_warning(r#type));
    }

    for (field, name) in DELAYS {
        faults.extend(delay_fault(spec, ["scaleDown", field], &format!("ScaleDown.{name}")));
    }
    faults.extend(threshold_faults(&spec["scaleDown"]["utilizationThreshold"]));
    faults.extend(delay_fault(
        spec,
        ["scaleUp", "newPodScaleUpDelay"],
        "ScaleUp.NewPodScaleUpDelay",
    ));
    faults
}

fn range_fault(range: &Value, field: &str, name: &str) -> Option<Fault> {
    let [min, max] = ["min", "max"].map(|bound| range[bound].as_i64().unwrap_or_default());
    let rules = [
        (min < 0 || max < 0, "Min and Max must be greater than zero"),
        (max < min, "Max must be greater than or equal to Min"),
    ];
    let broken: Vec<_> = rules
        .into_iter()
        .filter(|(broken, _)| *broken)
        .map(|(_, message)| message.to_owned())
        .collect();
    let fault = || {
        (
            format!("spec.resourceLimits.{field}"),
            format!("ResourceLimits.{name}: {}", aggregate(&broken)),
        )
    };
    (!broken.is_empty()).then(fault)
}

fn delay_fault(spec: &Value, path: [&str; 2], name: &str) -> Option<Fault> {
    let why = match parse_duration(spec.at(&path).as_str()?) {
        Ok(0..) => return None,
        Ok(_) => "cannot use a negative time".into(),
        Err(why) => why,
    };
    Some((format!("spec.{}", path.join(".")), format!("{name}: {why}")))
}

fn threshold_faults(threshold: &Value) -> Vec<Fault> {
    let Some(number) = threshold.as_str().map(|text| text.parse::<f64>().ok()) else {
        return Vec::new();
    };
    let rules = [
        (number.is_some(), "a string representing float value."),
        (number.is_some_and(|number| 0.0 < number && number < 1.0), "a value between 0 and 1."),
    ];
    let fault = |what| {
        (
            "spec.scaleDown.utilizationThreshold".into(),
            format!("ScaleDown.UtilizationThreshold must be {what}"),
        )
    };
    rules.into_iter().filter(|(holds, _)| !holds).map(|(_, what)| fault(what)).collect()
}

fn gpu_type_warning(r#type: &str) -> Option<String> {
    let faults = apimachinery::validation::label_value(r#type);
    (!faults.is_empty()).then(|| {
        format!(
            "GPU accelerator label contains a poorly formed value: {type}, errors: {}. This is not an error but may cause \
             issues when using GPU resource limits with the Cluster Autoscaler. For more information on the proper use of \
             these values, please see https://access.redhat.com/solutions/6055181",
            faults.join(",")
        )
    })
}
