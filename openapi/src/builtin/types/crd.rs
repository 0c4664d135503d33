//! CustomResourceDefinition, apart from the schema that it holds.

use super::json_schema::{APIEXTENSIONS, JSON_SCHEMA_PROPS};
use super::meta::{API_VERSION, KIND, METADATA, list_of};
use crate::builtin::model::Ty::*;
use crate::builtin::model::{BuiltinType, Identity, always, optional, pointer, required};

pub(super) static DEFINITION: BuiltinType = BuiltinType::new(
    &APIEXTENSIONS,
    "CustomResourceDefinition",
    "Adds a kind to the server. Its name is the kind's plural, a dot and its group.",
    &[
        API_VERSION,
        KIND,
        METADATA,
        required(2, "spec", Struct(&SPEC)).doc("The kind to serve."),
        always(3, "status", Struct(&STATUS)).doc("Whether it is served, and under which names."),
    ],
);

pub(super) static DEFINITION_LIST: BuiltinType = BuiltinType::new(
    &APIEXTENSIONS,
    "CustomResourceDefinitionList",
    "A list of CustomResourceDefinitions.",
    &list_of(&Struct(&DEFINITION)),
);

static SPEC: BuiltinType = BuiltinType::new(
    &APIEXTENSIONS,
    "CustomResourceDefinitionSpec",
    "The names, scope and versions of a custom kind.",
    &[
        required(1, "group", Text).doc("The API group, a domain such as example.com."),
        required(3, "names", Struct(&NAMES)).doc("What the kind and its resource are called."),
        required(4, "scope", Named("v1.ResourceScope", &Text)).doc("Namespaced or Cluster."),
        required(7, "versions", List(&Struct(&VERSION)))
            .doc("The versions of the kind, each with its own schema."),
        pointer(9, "conversion", Struct(&CONVERSION))
            .doc("How an object gets from one version to another."),
        optional(10, "preserveUnknownFields", Bool)
            .doc("Must be false. Use x-kubernetes-preserve-unknown-fields in the schema."),
    ],
);

static NAMES: BuiltinType = BuiltinType::new(
    &APIEXTENSIONS,
    "CustomResourceDefinitionNames",
    "What a custom kind is called.",
    &[
        required(1, "plural", Text).doc("The name in URLs, in lower case."),
        optional(2, "singular", Text)
            .doc("The name of one object. The kind in lower case by default."),
        optional(3, "shortNames", List(&Text)).doc("Abbreviations that kubectl accepts."),
        required(4, "kind", Text).doc("The kind in manifests, in CamelCase."),
        optional(5, "listKind", Text)
            .doc("The kind of its lists. The kind followed by List by default."),
        optional(6, "categories", List(&Text))
            .doc("Names that fetch it along with other kinds, such as all."),
    ],
);

static VERSION: BuiltinType = BuiltinType::new(
    &APIEXTENSIONS,
    "CustomResourceDefinitionVersion",
    "One version of a custom kind.",
    &[
        required(1, "name", Text).doc("The version, such as v1beta1."),
        required(2, "served", Bool).doc("Whether clients can use this version."),
        required(3, "storage", Bool).doc("Marks the one version in which objects are stored."),
        optional(7, "deprecated", Bool).doc("Adds a warning to every answer in this version."),
        pointer(8, "deprecationWarning", Text)
            .doc("The text of that warning, in place of the usual one."),
        pointer(4, "schema", Struct(&VALIDATION)).doc("What objects of this version may hold."),
        pointer(5, "subresources", Struct(&SUBRESOURCES))
            .doc("The further paths below each object."),
        optional(6, "additionalPrinterColumns", List(&Struct(&COLUMN)))
            .doc("What kubectl get shows after the name. The age by default."),
        optional(9, "selectableFields", List(&Struct(&SELECTABLE_FIELD)))
            .doc("Up to eight fields that field selectors can test."),
    ],
);

static VALIDATION: BuiltinType = BuiltinType::new(
    &APIEXTENSIONS,
    "CustomResourceValidation",
    "The schema of one version.",
    &[pointer(1, "openAPIV3Schema", Struct(&JSON_SCHEMA_PROPS))
        .doc("The schema by which objects are pruned, defaulted and validated.")],
);

static SUBRESOURCES: BuiltinType = BuiltinType::new(
    &APIEXTENSIONS,
    "CustomResourceSubresources",
    "The subresources of one version.",
    &[
        pointer(1, "status", Struct(&STATUS_SUBRESOURCE))
            .doc("Serves /status, which is then the only way to write the status."),
        pointer(2, "scale", Struct(&SCALE_SUBRESOURCE))
            .doc("Serves /scale, which kubectl scale and autoscalers use."),
    ],
);

static STATUS_SUBRESOURCE: BuiltinType = BuiltinType::new(
    &APIEXTENSIONS,
    "CustomResourceSubresourceStatus",
    "Switches the status subresource on. It has no settings.",
    &[],
);

static SCALE_SUBRESOURCE: BuiltinType = BuiltinType::new(
    &APIEXTENSIONS,
    "CustomResourceSubresourceScale",
    "Where in an object the fields of its Scale are.",
    &[
        required(1, "specReplicasPath", Text).doc("The path of the wanted size, below .spec."),
        required(2, "statusReplicasPath", Text).doc("The path of the present size, below .status."),
        pointer(3, "labelSelectorPath", Text)
            .doc("The path of a label selector in text form, below .spec or .status."),
    ],
);

static COLUMN: BuiltinType = BuiltinType::new(
    &APIEXTENSIONS,
    "CustomResourceColumnDefinition",
    "One column of a table of objects.",
    &[
        required(1, "name", Text).doc("The heading."),
        required(2, "type", Text).doc("integer, number, string, boolean or date."),
        optional(3, "format", Text).doc("A hint on how to show the value, such as int32."),
        optional(4, "description", Text).doc("What the column shows."),
        optional(5, "priority", Int32).doc("Above 0, only wide output has the column."),
        required(6, "jsonPath", Text).doc("The JSONPath of the value in each object."),
    ],
);

static SELECTABLE_FIELD: BuiltinType = BuiltinType::new(
    &APIEXTENSIONS,
    "SelectableField",
    "A field that field selectors can test.",
    &[required(1, "jsonPath", Text)
        .doc("The path of a string, integer or boolean outside of lists and metadata.")],
);

static CONVERSION: BuiltinType = BuiltinType::new(
    &APIEXTENSIONS,
    "CustomResourceConversion",
    "How objects are converted between versions.",
    &[
        required(1, "strategy", Named("v1.ConversionStrategyType", &Text))
            .doc("None, which changes only the apiVersion, or Webhook."),
        pointer(2, "webhook", Struct(&WEBHOOK)).doc("The webhook, for that strategy."),
    ],
);

static WEBHOOK: BuiltinType = BuiltinType::new(
    &APIEXTENSIONS,
    "WebhookConversion",
    "A web service that converts objects.",
    &[
        pointer(2, "clientConfig", Struct(&CLIENT_CONFIG)).doc("How to reach it."),
        required(3, "conversionReviewVersions", List(&Text))
            .doc("The versions of ConversionReview that it speaks, best first."),
    ],
);

static CLIENT_CONFIG: BuiltinType = BuiltinType::new(
    &APIEXTENSIONS,
    "WebhookClientConfig",
    "The address of a webhook, given in exactly one of two ways.",
    &[
        pointer(3, "url", Text).doc("An https URL, without user, query or fragment."),
        pointer(1, "service", Struct(&SERVICE_REFERENCE)).doc("A Service in the cluster."),
        optional(2, "caBundle", Bytes).doc("The PEM certificates to trust for it, in base64."),
    ],
);

static SERVICE_REFERENCE: BuiltinType = BuiltinType::new(
    &APIEXTENSIONS,
    "ServiceReference",
    "Points at a port of a Service.",
    &[
        required(1, "namespace", Text).doc("The Service's namespace."),
        required(2, "name", Text).doc("The Service's name."),
        pointer(3, "path", Text).doc("The path to request."),
        pointer(4, "port", Int32).doc("The port. 443 by default."),
    ],
);

static STATUS: BuiltinType = BuiltinType::new(
    &APIEXTENSIONS,
    "CustomResourceDefinitionStatus",
    "The state of a custom kind.",
    &[
        always(1, "conditions", List(&Struct(&CONDITION)))
            .identity(Identity::Key("type"))
            .doc("Observations, such as Established once the kind is served."),
        always(2, "acceptedNames", Struct(&NAMES))
            .doc("The names in use. One that another kind has is not accepted."),
        always(3, "storedVersions", List(&Text))
            .doc("The versions that stored objects may be in. The spec must keep them all."),
    ],
);

static CONDITION: BuiltinType = BuiltinType::new(
    &APIEXTENSIONS,
    "CustomResourceDefinitionCondition",
    "One observation about a custom kind.",
    &[
        required(1, "type", Named("v1.CustomResourceDefinitionConditionType", &Text))
            .doc("What was observed, such as NamesAccepted."),
        required(2, "status", Named("v1.ConditionStatus", &Text)).doc("True, False or Unknown."),
        always(3, "lastTransitionTime", Time).doc("When the status last changed."),
        optional(4, "reason", Text).doc("Why, as one word for programs."),
        optional(5, "message", Text).doc("Why, for people."),
    ],
);
