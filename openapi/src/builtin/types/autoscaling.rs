//! Scale, the body of the `scale` subresource.

use super::meta::{API_VERSION, KIND, METADATA};
use crate::builtin::model::Ty::*;
use crate::builtin::model::{BuiltinType, Package, always, optional, required};

static AUTOSCALING: Package =
    Package { prefix: "io.k8s.api.autoscaling.v1", api_version: "autoscaling/v1" };

pub(crate) static SCALE: BuiltinType = BuiltinType::new(
    &AUTOSCALING,
    "Scale",
    "The size of an object, in the same form for every kind that can be scaled.",
    &[
        API_VERSION,
        KIND,
        METADATA,
        always(2, "spec", Struct(&SCALE_SPEC)).doc("The size that is wanted."),
        always(3, "status", Struct(&SCALE_STATUS)).doc("The size that was last seen."),
    ],
);

static SCALE_SPEC: BuiltinType = BuiltinType::new(
    &AUTOSCALING,
    "ScaleSpec",
    "The size that an object should have.",
    &[optional(1, "replicas", Int32).defaults_to_zero().doc("How many replicas there should be.")],
);

static SCALE_STATUS: BuiltinType = BuiltinType::new(
    &AUTOSCALING,
    "ScaleStatus",
    "The size that an object has.",
    &[
        required(1, "replicas", Int32).doc("How many replicas there are."),
        optional(2, "selector", Text).doc("The label selector that finds the replicas."),
    ],
);
