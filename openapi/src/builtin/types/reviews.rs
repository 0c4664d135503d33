//! The questions that callers can ask about themselves.

use super::meta::{API_VERSION, KIND, META, METADATA};
use crate::builtin::model::Ty::*;
use crate::builtin::model::{BuiltinType, Package, always, optional, pointer, required};

static AUTHORIZATION: Package =
    Package { prefix: "io.k8s.api.authorization.v1", api_version: "authorization.k8s.io/v1" };
static AUTHENTICATION: Package =
    Package { prefix: "io.k8s.api.authentication.v1", api_version: "authentication.k8s.io/v1" };

pub(super) static ACCESS_REVIEW: BuiltinType = BuiltinType::new(
    &AUTHORIZATION,
    "SelfSubjectAccessReview",
    "Asks whether the caller may make a request.",
    &[
        API_VERSION,
        KIND,
        METADATA,
        required(2, "spec", Struct(&ACCESS_SPEC)).doc("The request to ask about."),
        always(3, "status", Struct(&ACCESS_STATUS)).doc("The server's answer."),
    ],
);

static ACCESS_SPEC: BuiltinType = BuiltinType::new(
    &AUTHORIZATION,
    "SelfSubjectAccessReviewSpec",
    "A request, given in exactly one of two ways.",
    &[
        pointer(1, "resourceAttributes", Struct(&RESOURCE_ATTRIBUTES))
            .doc("A request for objects."),
        pointer(2, "nonResourceAttributes", Struct(&NON_RESOURCE_ATTRIBUTES))
            .doc("A request for any other path."),
    ],
);

static RESOURCE_ATTRIBUTES: BuiltinType = BuiltinType::new(
    &AUTHORIZATION,
    "ResourceAttributes",
    "A request for objects.",
    &[
        optional(1, "namespace", Text)
            .doc("The namespace. Empty for all, or for a cluster-scoped kind."),
        optional(2, "verb", Text).doc("The verb, such as list or patch, or * for all."),
        optional(3, "group", Text).doc("The API group, or * for all."),
        optional(4, "version", Text).doc("The API version, or * for all."),
        optional(5, "resource", Text).doc("The resource, such as machinesets, or * for all."),
        optional(6, "subresource", Text).doc("The subresource, such as status."),
        optional(7, "name", Text).doc("The object's name. Empty for all."),
        pointer(8, "fieldSelector", Struct(&FIELD_SELECTOR))
            .doc("The field selector that narrows the request."),
        pointer(9, "labelSelector", Struct(&LABEL_SELECTOR))
            .doc("The label selector that narrows the request."),
    ],
);

static FIELD_SELECTOR: BuiltinType = BuiltinType::new(
    &AUTHORIZATION,
    "FieldSelectorAttributes",
    "A field selector, given in one of two ways.",
    &[
        optional(1, "rawSelector", Text).doc("The selector as text."),
        optional(2, "requirements", List(&Struct(&FIELD_REQUIREMENT)))
            .doc("The selector as tests that must all pass."),
    ],
);

static LABEL_SELECTOR: BuiltinType = BuiltinType::new(
    &AUTHORIZATION,
    "LabelSelectorAttributes",
    "A label selector, given in one of two ways.",
    &[
        optional(1, "rawSelector", Text).doc("The selector as text."),
        optional(2, "requirements", List(&Struct(&LABEL_REQUIREMENT)))
            .doc("The selector as tests that must all pass."),
    ],
);

static FIELD_REQUIREMENT: BuiltinType = BuiltinType::new(
    &META,
    "FieldSelectorRequirement",
    "One test of a field.",
    &[
        required(1, "key", Text).doc("The field to test."),
        required(2, "operator", Named("v1.FieldSelectorOperator", &Text))
            .doc("In, NotIn, Exists or DoesNotExist."),
        optional(3, "values", List(&Text)).doc("The values for In and NotIn."),
    ],
);

static LABEL_REQUIREMENT: BuiltinType = BuiltinType::new(
    &META,
    "LabelSelectorRequirement",
    "One test of a label.",
    &[
        required(1, "key", Text).doc("The label to test."),
        required(2, "operator", Named("v1.LabelSelectorOperator", &Text))
            .doc("In, NotIn, Exists or DoesNotExist."),
        optional(3, "values", List(&Text)).doc("The values for In and NotIn."),
    ],
);

static NON_RESOURCE_ATTRIBUTES: BuiltinType = BuiltinType::new(
    &AUTHORIZATION,
    "NonResourceAttributes",
    "A request that is not for objects.",
    &[
        optional(1, "path", Text).doc("The path, such as /healthz."),
        optional(2, "verb", Text).doc("The HTTP method, in lower case."),
    ],
);

static ACCESS_STATUS: BuiltinType = BuiltinType::new(
    &AUTHORIZATION,
    "SubjectAccessReviewStatus",
    "Whether a request would be let through.",
    &[
        required(1, "allowed", Bool).doc("Whether it would."),
        optional(4, "denied", Bool)
            .doc("Whether a rule forbids it, as opposed to none allowing it."),
        optional(2, "reason", Text).doc("Why, for people."),
        optional(3, "evaluationError", Text).doc("What went wrong while deciding, if anything."),
    ],
);

pub(super) static RULES_REVIEW: BuiltinType = BuiltinType::new(
    &AUTHORIZATION,
    "SelfSubjectRulesReview",
    "Asks for all that the caller may do in a namespace.",
    &[
        API_VERSION,
        KIND,
        METADATA,
        required(2, "spec", Struct(&RULES_SPEC)).doc("The namespace to ask about."),
        always(3, "status", Struct(&RULES_STATUS)).doc("The server's answer."),
    ],
);

static RULES_SPEC: BuiltinType = BuiltinType::new(
    &AUTHORIZATION,
    "SelfSubjectRulesReviewSpec",
    "Where the rules should apply.",
    &[optional(1, "namespace", Text).doc("The namespace. It must be given.")],
);

static RULES_STATUS: BuiltinType = BuiltinType::new(
    &AUTHORIZATION,
    "SubjectRulesReviewStatus",
    "What a user may do.",
    &[
        required(1, "resourceRules", List(&Struct(&RESOURCE_RULE)))
            .doc("What the user may do to objects."),
        required(2, "nonResourceRules", List(&Struct(&NON_RESOURCE_RULE)))
            .doc("The other paths that the user may request."),
        required(3, "incomplete", Bool).doc("Whether the user may be allowed more than is listed."),
        optional(4, "evaluationError", Text).doc("What went wrong while listing, if anything."),
    ],
);

static RESOURCE_RULE: BuiltinType = BuiltinType::new(
    &AUTHORIZATION,
    "ResourceRule",
    "Allows some verbs on some objects.",
    &[
        required(1, "verbs", List(&Text)).doc("The verbs, or * for all."),
        optional(2, "apiGroups", List(&Text)).doc("The API groups, or * for all."),
        optional(3, "resources", List(&Text)).doc("The resources, or * for all."),
        optional(4, "resourceNames", List(&Text)).doc("The objects' names. Empty for all."),
    ],
);

static NON_RESOURCE_RULE: BuiltinType = BuiltinType::new(
    &AUTHORIZATION,
    "NonResourceRule",
    "Allows some methods on some paths.",
    &[
        required(1, "verbs", List(&Text)).doc("The HTTP methods in lower case, or * for all."),
        optional(2, "nonResourceURLs", List(&Text))
            .doc("The paths. A * at the end matches any rest."),
    ],
);

pub(super) static SUBJECT_REVIEW: BuiltinType = BuiltinType::new(
    &AUTHENTICATION,
    "SelfSubjectReview",
    "Asks who the server takes the caller to be.",
    &[
        API_VERSION,
        KIND,
        METADATA,
        always(2, "status", Struct(&SUBJECT_STATUS)).doc("The server's answer."),
    ],
);

static SUBJECT_STATUS: BuiltinType = BuiltinType::new(
    &AUTHENTICATION,
    "SelfSubjectReviewStatus",
    "Who made a request.",
    &[always(1, "userInfo", Struct(&USER_INFO)).doc("The caller.")],
);

static USER_INFO: BuiltinType = BuiltinType::new(
    &AUTHENTICATION,
    "UserInfo",
    "A user, as authentication found them.",
    &[
        optional(1, "username", Text).doc("The user's name."),
        optional(2, "uid", Text).doc("Tells this user from any other that had the name."),
        optional(3, "groups", List(&Text)).doc("The groups that the user is in."),
        optional(4, "extra", Map(&Named("v1.ExtraValue", &List(&Text))))
            .doc("Whatever else authentication knows about the user."),
    ],
);
