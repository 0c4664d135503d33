//! The operator's rules for a ClusterAutoscaler.

use apimachinery::go::{aggregate, parse_duration, quote};
use apimachinery::{ApiError, Object};
use serde_json::Value;

use super::{Fault, Webhook, deny};
use crate::autoscaling::gpu;
use crate::autoscaling::types::{self, ClusterAutoscaler, ClusterAutoscalerSpec, Range};
use crate::catalog::Request;

pub(super) const WEBHOOK: Webhook = Webhook {
    name: "clusterautoscalers.autoscaling.openshift.io",
    group: "autoscaling.openshift.io",
    kind: "ClusterAutoscaler",
    check,
};

fn check(request: &Request, autoscaler: &Value, _: Option<&Value>) -> Result<(), ApiError> {
    let ClusterAutoscalerSpec { resource_limits: limits, scale_down: down, scale_up: up, .. } =
        types::read::<ClusterAutoscaler>(autoscaler).spec;
    let mut faults = Vec::new();
    if autoscaler.name() != "default" {
        let message =
            format!(r#"Name {} is invalid, only "default" is allowed"#, quote(autoscaler.name()));
        faults.push(Fault::new("metadata.name", message));
    }

    if limits.max_nodes_total < 0 {
        let message = "ResourceLimits.MaxNodesTotal must be greater than 0";
        faults.push(Fault::new("spec.resourceLimits.maxNodesTotal", message));
    }
    faults.extend(limits.cores.fault("cores", "Cores"));
    faults.extend(limits.memory.fault("memory", "Memory"));
    for (index, gpus) in limits.gpus.iter().enumerate() {
        faults.extend(gpus.fault(&format!("gpus[{index}]"), &format!("GPUS.{}", gpus.r#type)));
        request.warnings.extend(gpu::type_warning(&gpus.r#type));
    }

    for (delay, field, name) in [
        (down.delay_after_add, "scaleDown.delayAfterAdd", "ScaleDown.DelayAfterAdd"),
        (down.delay_after_delete, "scaleDown.delayAfterDelete", "ScaleDown.DelayAfterDelete"),
        (down.delay_after_failure, "scaleDown.delayAfterFailure", "ScaleDown.DelayAfterFailure"),
        (down.unneeded_time, "scaleDown.unneededTime", "ScaleDown.UnneededTime"),
    ] {
        faults.extend(delay_fault(delay, field, name));
    }
    faults.extend(down.utilization_threshold.iter().flat_map(|text| threshold_faults(text)));
    let (field, name) = ("scaleUp.newPodScaleUpDelay", "ScaleUp.NewPodScaleUpDelay");
    faults.extend(delay_fault(up.new_pod_scale_up_delay, field, name));
    deny(faults)
}

impl Range {
    fn fault(&self, field: &str, name: &str) -> Option<Fault> {
        let rules = [
            (self.min < 0 || self.max < 0, "Min and Max must be greater than zero"),
            (self.max < self.min, "Max must be greater than or equal to Min"),
        ];
        let broken = rules.into_iter().filter(|(broken, _)| *broken);
        let broken: Vec<_> = broken.map(|(_, message)| message.to_owned()).collect();
        (!broken.is_empty()).then(|| {
            let message = format!("ResourceLimits.{name}: {}", aggregate(&broken));
            Fault::new(format!("spec.resourceLimits.{field}"), message)
        })
    }
}

fn delay_fault(delay: Option<String>, field: &str, name: &str) -> Option<Fault> {
    let why = match parse_duration(&delay?) {
        Ok(0..) => return None,
        Ok(_) => "cannot use a negative time".into(),
        Err(why) => why,
    };
    Some(Fault::new(format!("spec.{field}"), format!("{name}: {why}")))
}

fn threshold_faults(threshold: &str) -> impl Iterator<Item = Fault> + use<> {
    let number = threshold.parse::<f64>().ok();
    let rules = [
        (number.is_some(), "a string representing float value."),
        (number.is_some_and(|number| 0.0 < number && number < 1.0), "a value between 0 and 1."),
    ];
    rules.into_iter().filter(|(holds, _)| !holds).map(|(_, what)| {
        let message = format!("ScaleDown.UtilizationThreshold must be {what}");
        Fault::new("spec.scaleDown.utilizationThreshold", message)
    })
}
