//! The schema inside a CustomResourceDefinition.

use crate::builtin::model::Ty::{self, *};
use crate::builtin::model::{
    Alternative, BuiltinType, Identity, Package, optional, pointer, required,
};

pub(crate) static APIEXTENSIONS: Package = Package {
    prefix: "io.k8s.apiextensions-apiserver.pkg.apis.apiextensions.v1",
    api_version: "apiextensions.k8s.io/v1",
};

pub(crate) static SCHEMA: Ty = Struct(&JSON_SCHEMA_PROPS);

const UNSUPPORTED: &str = "Not allowed in a CustomResourceDefinition.";

pub(crate) static JSON_SCHEMA_PROPS: BuiltinType = BuiltinType::new(
    &APIEXTENSIONS,
    "JSONSchemaProps",
    "An OpenAPI v3 schema: what one value, and all within it, may be.",
    &[
        optional(1, "id", Text).doc(UNSUPPORTED),
        optional(2, "$schema", Named("v1.JSONSchemaURL", &Text)).doc(UNSUPPORTED),
        pointer(3, "$ref", Text).doc(UNSUPPORTED),
        optional(4, "description", Text).doc("What kubectl explain says about the value."),
        optional(5, "type", Text).doc("object, array, string, integer, number or boolean."),
        optional(6, "format", Text)
            .doc("A known form of the value, such as date-time. Unknown ones are ignored."),
        optional(7, "title", Text).doc("A short name for the value."),
        pointer(8, "default", Json).doc("The value that a missing field gets."),
        pointer(9, "maximum", Double).doc("The upper bound of a number."),
        optional(10, "exclusiveMaximum", Bool).doc("Rules out the maximum itself."),
        pointer(11, "minimum", Double).doc("The lower bound of a number."),
        optional(12, "exclusiveMinimum", Bool).doc("Rules out the minimum itself."),
        pointer(13, "maxLength", Int64).doc("The most characters that a string may have."),
        pointer(14, "minLength", Int64).doc("The fewest characters that a string may have."),
        optional(15, "pattern", Text).doc("A regular expression that a string must match."),
        pointer(16, "maxItems", Int64).doc("The most items that a list may have."),
        pointer(17, "minItems", Int64).doc("The fewest items that a list may have."),
        optional(18, "uniqueItems", Bool).doc("Must be false. Use the list type set instead."),
        pointer(19, "multipleOf", Double).doc("What a number must be divisible by."),
        optional(20, "enum", List(&Json)).doc("The only values that are allowed."),
        pointer(21, "maxProperties", Int64).doc("The most fields that an object may have."),
        pointer(22, "minProperties", Int64).doc("The fewest fields that an object may have."),
        optional(23, "required", List(&Text)).doc("The fields that an object must have."),
        pointer(24, "items", SchemaOr(Alternative::Schemas)).doc("The schema of a list's items."),
        optional(25, "allOf", List(&SCHEMA)).doc("The value must pass all of these."),
        optional(26, "oneOf", List(&SCHEMA)).doc("The value must pass exactly one of these."),
        optional(27, "anyOf", List(&SCHEMA)).doc("The value must pass at least one of these."),
        pointer(28, "not", Struct(&JSON_SCHEMA_PROPS)).doc("The value must fail this."),
        optional(29, "properties", Map(&SCHEMA)).doc("The schema of each field of an object."),
        pointer(30, "additionalProperties", SchemaOr(Alternative::Bool))
            .doc("The schema of a map's values."),
        optional(31, "patternProperties", Map(&SCHEMA)).doc(UNSUPPORTED),
        optional(
            32,
            "dependencies",
            Named("v1.JSONSchemaDependencies", &Map(&SchemaOr(Alternative::Strings))),
        )
        .doc(UNSUPPORTED),
        pointer(33, "additionalItems", SchemaOr(Alternative::Bool)).doc(UNSUPPORTED),
        optional(34, "definitions", Named("v1.JSONSchemaDefinitions", &Map(&SCHEMA)))
            .doc(UNSUPPORTED),
        pointer(35, "externalDocs", Struct(&EXTERNAL_DOCUMENTATION)).doc("Where to read more."),
        pointer(36, "example", Json).doc("A value to show to readers."),
        optional(37, "nullable", Bool).doc("Keeps a null, which is otherwise dropped."),
        pointer(38, "x-kubernetes-preserve-unknown-fields", Bool)
            .doc("Keeps the fields that the schema doesn't name. True or unset."),
        optional(39, "x-kubernetes-embedded-resource", Bool)
            .doc("The value is a whole object, with apiVersion, kind and metadata."),
        optional(40, "x-kubernetes-int-or-string", Bool)
            .doc("The value is an integer or a string."),
        optional(41, "x-kubernetes-list-map-keys", List(&Text))
            .doc("The fields that identify an item in a list of the type map."),
        pointer(42, "x-kubernetes-list-type", Text)
            .doc("How apply merges a list: atomic (the default), set or map."),
        pointer(43, "x-kubernetes-map-type", Text)
            .doc("How apply merges an object: granular (the default) or atomic."),
        optional(
            44,
            "x-kubernetes-validations",
            Named("v1.ValidationRules", &List(&Struct(&VALIDATION_RULE))),
        )
        .merged_by(Identity::Key("rule"))
        .doc("CEL rules that the value must pass."),
    ],
);

static EXTERNAL_DOCUMENTATION: BuiltinType = BuiltinType::new(
    &APIEXTENSIONS,
    "ExternalDocumentation",
    "A link to documentation.",
    &[
        optional(1, "description", Text).doc("What is found there."),
        optional(2, "url", Text).doc("The address."),
    ],
);

static VALIDATION_RULE: BuiltinType = BuiltinType::new(
    &APIEXTENSIONS,
    "ValidationRule",
    "A CEL expression that a value must pass, and what to say if it doesn't.",
    &[
        required(1, "rule", Text)
            .doc("The expression. self is the value, and oldSelf what it was before an update."),
        optional(2, "message", Text).doc("What to say on failure, in one line."),
        optional(3, "messageExpression", Text)
            .doc("A CEL expression that builds the message. It wins over message."),
        pointer(4, "reason", Named("v1.FieldValueErrorReason", &Text))
            .one_of(&[
                "FieldValueDuplicate",
                "FieldValueForbidden",
                "FieldValueInvalid",
                "FieldValueRequired",
            ])
            .doc("The sort of fault to report. FieldValueInvalid by default."),
        optional(5, "fieldPath", Text)
            .doc("The field to blame, relative to the value, such as .spec.size."),
        pointer(6, "optionalOldSelf", Bool)
            .doc("Runs the rule even without an old value. oldSelf is then an optional."),
    ],
);
