//! DefaultTolerationSeconds: lets a Pod stay for five minutes on a node that has a problem.

use openapi::view::core_v1::{PodMut, Toleration};
use openapi::view::prelude::*;
use serde_json::{Value, json};

use super::{PODS, is_about};
use crate::registry::{Attributes, Plugin};
use crate::runtime::MaybeReady;

const TAINTS: [&str; 2] = ["node.kubernetes.io/not-ready", "node.kubernetes.io/unreachable"];
const SECONDS: i64 = 300;

pub struct DefaultTolerationSeconds;

impl Plugin for DefaultTolerationSeconds {
    fn handles(&self, attributes: &Attributes) -> bool {
        is_about(attributes, PODS)
    }

    fn mutate<'a>(&'a self, _: &'a Attributes, new: Option<&'a mut Value>) -> MaybeReady<'a> {
        let Some(mut pod) = new.map(PodMut::of) else { return MaybeReady::ok(()) };
        for taint in TAINTS {
            let covers = |each: Toleration<'_>| {
                (each.key().is_empty() || each.key() == taint)
                    && matches!(each.effect().value(), "" | "NoExecute")
            };
            if !pod.view().spec().tolerations().iter().any(covers) {
                pod.spec().tolerations().push(json!({
                    "key": taint, "operator": "Exists", "effect": "NoExecute",
                    "tolerationSeconds": SECONDS,
                }));
            }
        }
        MaybeReady::ok(())
    }
}
