//! TaintNodesByCondition: a new Node takes no Pods until a controller finds it ready.

use openapi::view::core_v1::NodeMut;
use openapi::view::prelude::*;
use serde_json::{Value, json};

use super::{creates, unless_exported};
use crate::registry::{Attributes, Plugin};
use crate::runtime::MaybeReady;

const NOT_READY: &str = "node.kubernetes.io/not-ready";

pub struct TaintNodesByCondition;

impl Plugin for TaintNodesByCondition {
    fn handles(&self, attributes: &Attributes) -> bool {
        creates(attributes, "core/nodes/")
    }

    fn mutate<'a>(&'a self, _: &'a Attributes, new: Option<&'a mut Value>) -> MaybeReady<'a> {
        if let Some(mut node) = unless_exported(new).map(NodeMut::of) {
            let mut taints = node.view().spec().taints().iter();
            if !taints.any(|taint| taint.key() == NOT_READY && taint.effect() == "NoSchedule") {
                node.spec().taints().push(json!({"key": NOT_READY, "effect": "NoSchedule"}));
            }
        }
        MaybeReady::ok(())
    }
}
