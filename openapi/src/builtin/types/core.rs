//! Namespace, ConfigMap and Secret.

use super::meta::{API_VERSION, KIND, METADATA, list_of};
use crate::builtin::model::Ty::*;
use crate::builtin::model::{BuiltinType, Identity, Package, always, optional, pointer, required};

pub(super) static CORE: Package = Package { prefix: "io.k8s.api.core.v1", api_version: "v1" };

pub(super) static NAMESPACE: BuiltinType = BuiltinType::new(
    &CORE,
    "Namespace",
    "A scope for the names of objects. Deleting it deletes all that it holds.",
    &[
        API_VERSION,
        KIND,
        METADATA,
        always(2, "spec", Struct(&NAMESPACE_SPEC)).doc("What the namespace's deletion waits for."),
        always(3, "status", Struct(&NAMESPACE_STATUS))
            .doc("Whether it is in use or being deleted."),
    ],
);

pub(super) static NAMESPACE_LIST: BuiltinType = BuiltinType::new(
    &CORE,
    "NamespaceList",
    "A list of Namespaces.",
    &list_of(&Struct(&NAMESPACE)),
);

static NAMESPACE_SPEC: BuiltinType = BuiltinType::new(
    &CORE,
    "NamespaceSpec",
    "The settings of a namespace.",
    &[optional(1, "finalizers", List(&Named("v1.FinalizerName", &Text)))
        .doc("Deletion waits until this list is empty. Change it through /finalize.")],
);

static NAMESPACE_STATUS: BuiltinType = BuiltinType::new(
    &CORE,
    "NamespaceStatus",
    "The state of a namespace.",
    &[
        optional(1, "phase", Named("v1.NamespacePhase", &Text))
            .one_of(&["Active", "Terminating"])
            .doc("Active, or Terminating while the namespace is being emptied."),
        optional(2, "conditions", List(&Struct(&NAMESPACE_CONDITION)))
            .merged_by(Identity::Key("type"))
            .doc("How far a deletion has come, and what holds it up."),
    ],
);

static NAMESPACE_CONDITION: BuiltinType = BuiltinType::new(
    &CORE,
    "NamespaceCondition",
    "One observation about a namespace.",
    &[
        required(1, "type", Named("v1.NamespaceConditionType", &Text)).doc("What was observed."),
        required(2, "status", Named("v1.ConditionStatus", &Text)).doc("True, False or Unknown."),
        always(4, "lastTransitionTime", Time).doc("When the status last changed."),
        optional(5, "reason", Text).doc("Why, as one word for programs."),
        optional(6, "message", Text).doc("Why, for people."),
    ],
);

pub(super) static CONFIG_MAP: BuiltinType = BuiltinType::new(
    &CORE,
    "ConfigMap",
    "Settings for other programs, as keys and values.",
    &[
        API_VERSION,
        KIND,
        METADATA,
        pointer(4, "immutable", Bool).doc("Once true, only the metadata can change."),
        optional(2, "data", Map(&Text))
            .doc("The text values. A key is made of letters, digits, '-', '_' and '.'."),
        optional(3, "binaryData", Map(&Bytes))
            .doc("The other values, in base64. No key may also be in data."),
    ],
);

pub(super) static CONFIG_MAP_LIST: BuiltinType = BuiltinType::new(
    &CORE,
    "ConfigMapList",
    "A list of ConfigMaps.",
    &list_of(&Struct(&CONFIG_MAP)),
);

pub(super) static SECRET: BuiltinType = BuiltinType::new(
    &CORE,
    "Secret",
    "Passwords, keys and other confidential values, up to 1 MiB in all.",
    &[
        API_VERSION,
        KIND,
        METADATA,
        pointer(5, "immutable", Bool).doc("Once true, only the metadata can change."),
        optional(2, "data", Map(&Bytes))
            .doc("The values, in base64. A key is made of letters, digits, '-', '_' and '.'."),
        optional(4, "stringData", Map(&Text))
            .doc("Values as plain text. A write moves them into data, so reads never show them."),
        optional(3, "type", Named("v1.SecretType", &Text))
            .doc("What the secret is for, which decides the keys it needs. Opaque by default."),
    ],
);

pub(super) static SECRET_LIST: BuiltinType =
    BuiltinType::new(&CORE, "SecretList", "A list of Secrets.", &list_of(&Struct(&SECRET)));
