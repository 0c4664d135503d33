//! The names of a definition, of its group and of its kind.

use apimachinery::field::FieldError;
use apimachinery::go::Url;
use apimachinery::validation::{self, NameRule, dns1035_label};

use super::Definition;
use crate::view::apiextensions_v1::CustomResourceDefinitionNames as Names;
use crate::view::prelude::*;

const APPROVAL: &str = "api-approved.kubernetes.io";

pub(super) fn check_own_name(crd: Definition, errors: &mut Vec<FieldError>) {
    let required = format!("{}.{}", crd.spec().names().plural(), crd.spec().group());
    for name in [crd.metadata().generate_name(), crd.metadata().name()] {
        if !name.is_empty() && name != required.as_str() {
            errors.push(name.invalid(r#"must be spec.names.plural+"."+spec.group"#));
        }
    }
}

pub(super) fn check_group(group: Text, errors: &mut Vec<FieldError>) {
    let domain: NameRule = |group| match validation::dns1123_subdomain(group) {
        faults if faults.is_empty() && !group.contains('.') => {
            vec!["should be a domain with at least one dot".into()]
        }
        faults => faults,
    };
    errors.extend(group.non_empty().or_else(|| name_fault(group, domain)));
}

/// Checks `spec.names`, where the first four may not be left out.
pub(super) fn check_required(names: Names, errors: &mut Vec<FieldError>) {
    errors.extend(with_rules(names).into_iter().filter_map(|(name, _)| name.non_empty()));
    check_forms(names, errors);
}

pub(super) fn check_forms(names: Names, errors: &mut Vec<FieldError>) {
    let given = with_rules(names).into_iter().filter(|(name, _)| !name.is_empty());
    errors.extend(given.filter_map(|(name, rule)| name_fault(name, rule)));
    if !names.kind().is_empty() && names.kind() == names.list_kind() {
        errors.push(names.list_kind().invalid("kind and listKind may not be the same"));
    }
    let others = names.short_names().iter().chain(names.categories());
    errors.extend(others.filter_map(|name| name_fault(name, dns1035_label)));
}

fn with_rules(names: Names<'_>) -> [(Text<'_>, NameRule); 4] {
    [
        (names.plural(), dns1035_label),
        (names.singular(), dns1035_label),
        (names.kind(), validation::kind),
        (names.list_kind(), validation::kind),
    ]
}

/// All that `rule` finds, as one fault.
pub(super) fn name_fault(name: Text, rule: NameRule) -> Option<FieldError> {
    let faults = rule(&name);
    (!faults.is_empty()).then(|| name.invalid(faults.join(",")))
}

/// A group under Kubernetes' own domains has to say who approved it.
pub(super) fn approval_fault(crd: Definition) -> Option<FieldError> {
    let group = format!(".{}", crd.spec().group());
    let approval = crd.metadata().annotations().entry(APPROVAL).or_zero();
    if !(group.ends_with(".k8s.io") || group.ends_with(".kubernetes.io"))
        || approval.starts_with("unapproved")
        || Url::parse_request_uri(&approval).is_ok_and(|url| !url.host.is_empty())
    {
        return None;
    }
    let detail = |more: &str| {
        format!(
            "protected groups must have approval annotation \"{APPROVAL}\"{more}, \
             see https://github.com/kubernetes/enhancements/pull/1111"
        )
    };
    Some(if approval.is_empty() {
        approval.required(detail(""))
    } else {
        approval.invalid(detail(" with either a URL or a reason starting with \"unapproved\""))
    })
}
