//! The names of a definition, of its group and of its kind.

use apimachinery::field::{FieldError, FieldPath};
use apimachinery::go::Url;
use apimachinery::validation::{self, NameRule};
use serde_json::Value;

use super::json::Json;

const APPROVAL: &str = "api-approved.kubernetes.io";

pub(super) fn check_own_name(crd: &Value, errors: &mut Vec<FieldError>) {
    let required = format!("{}.{}", crd["spec"]["names"].text("plural"), crd["spec"].text("group"));
    for field in ["generateName", "name"] {
        let name = crd["metadata"].text(field);
        if !name.is_empty() && name != required {
            let detail = r#"must be spec.names.plural+"."+spec.group"#;
            errors.push(FieldError::invalid(format!("metadata.{field}"), name, detail));
        }
    }
}

pub(super) fn check_group(spec: &Value, errors: &mut Vec<FieldError>) {
    let path = FieldPath::Root("spec.group");
    let domain: NameRule = |group| match validation::dns1123_subdomain(group) {
        faults if faults.is_empty() && !group.contains('.') => {
            vec!["should be a domain with at least one dot".into()]
        }
        faults => faults,
    };
    match spec.text("group") {
        "" => errors.push(FieldError::required(path, "")),
        group => check_name(group, domain, &path, errors),
    }
}

/// Checks `spec.names`, where the first four may not be left out.
pub(super) fn check_required(names: &Value, errors: &mut Vec<FieldError>) {
    let path = FieldPath::Root("spec.names");
    for field in ["plural", "singular", "kind", "listKind"] {
        if names.text(field).is_empty() {
            errors.push(FieldError::required(path.field(field), ""));
        }
    }
    check_forms(names, &path, errors);
}

pub(super) fn check_accepted(crd: &Value, errors: &mut Vec<FieldError>) {
    check_forms(&crd["status"]["acceptedNames"], &FieldPath::Root("status.acceptedNames"), errors);
}

fn check_forms(names: &Value, path: &FieldPath<'_>, errors: &mut Vec<FieldError>) {
    let rules: [(_, NameRule); _] = [
        ("plural", validation::dns1035_label),
        ("singular", validation::dns1035_label),
        ("kind", validation::kind),
        ("listKind", validation::kind),
    ];
    for (field, rule) in rules.into_iter().filter(|(field, _)| !names.text(field).is_empty()) {
        check_name(names.text(field), rule, &path.field(field), errors);
    }
    let kind = names.text("kind");
    if !kind.is_empty() && kind == names.text("listKind") {
        let detail = "kind and listKind may not be the same";
        errors.push(FieldError::invalid(path.field("listKind"), kind, detail));
    }
    for field in ["shortNames", "categories"] {
        for (index, name) in names.texts(field).enumerate() {
            check_name(name, validation::dns1035_label, &path.field(field).index(index), errors);
        }
    }
}

/// Reports all that `rule` finds as one fault.
pub(super) fn check_name(
    name: &str,
    rule: NameRule,
    path: &FieldPath<'_>,
    errors: &mut Vec<FieldError>,
) {
    let faults = rule(name);
    if !faults.is_empty() {
        errors.push(FieldError::invalid(*path, name, faults.join(",")));
    }
}

/// A group under Kubernetes' own domains has to say who approved it.
pub(super) fn check_approval(crd: &Value, errors: &mut Vec<FieldError>) {
    let group = format!(".{}", crd["spec"].text("group"));
    let approval = crd["metadata"]["annotations"].text(APPROVAL);
    if !(group.ends_with(".k8s.io") || group.ends_with(".kubernetes.io"))
        || approval.starts_with("unapproved")
        || Url::parse_request_uri(approval).is_ok_and(|url| !url.host.is_empty())
    {
        return;
    }
    let field = format!("metadata.annotations[{APPROVAL}]");
    let detail = |more: &str| {
        format!(
            "protected groups must have approval annotation \"{APPROVAL}\"{more}, \
             see https://github.com/kubernetes/enhancements/pull/1111"
        )
    };
    errors.push(if approval.is_empty() {
        FieldError::required(field, detail(""))
    } else {
        let more = " with either a URL or a reason starting with \"unapproved\"";
        FieldError::invalid(field, approval, detail(more))
    });
}
