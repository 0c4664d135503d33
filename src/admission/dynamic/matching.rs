//! Which requests a webhook, a policy or a binding is for.

use apimachinery::selector::{LabelSelector, StructuredSelector};
use apimachinery::{ApiError, Object};
use serde::Deserialize;
use serde_json::Value;

use super::subject::Subject;
use crate::catalog::split_api_version;

/// A webhook's rules and selectors, a policy's `matchConstraints` or a binding's `matchResources`.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Criteria {
    #[serde(alias = "resourceRules")]
    rules: Vec<Rule>,
    exclude_resource_rules: Vec<Rule>,
    match_policy: MatchPolicy,
    namespace_selector: Selector,
    object_selector: Selector,
}

#[derive(Default, PartialEq, Deserialize)]
enum MatchPolicy {
    Exact,
    #[default]
    Equivalent,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Rule {
    operations: Vec<String>,
    api_groups: Vec<String>,
    api_versions: Vec<String>,
    resources: Vec<String>,
    resource_names: Vec<String>,
    scope: String,
}

/// A label selector that is ready to match.
#[derive(Default, Deserialize)]
#[serde(try_from = "StructuredSelector")]
pub struct Selector(pub LabelSelector);

impl TryFrom<StructuredSelector> for Selector {
    type Error = String;

    fn try_from(selector: StructuredSelector) -> Result<Self, String> {
        LabelSelector::try_from(&selector).map(Self)
    }
}

impl Selector {
    fn select(&self, object: &Value) -> bool {
        let labels = || object.metadata().labels();
        self.0.matches(|key| labels().find_map(|(name, value)| (name == key).then_some(value)))
    }
}

impl Criteria {
    /// The apiVersion in which a rule takes the request, if one does and the selectors agree.
    pub fn version_for(
        &self,
        subject: &Subject,
        new: Option<&Value>,
    ) -> Result<Option<String>, ApiError> {
        match self.first_match(&self.rules, subject) {
            Some(version) if self.selects(subject, new)? => Ok(Some(version)),
            _ => Ok(None),
        }
    }

    /// Whether a binding is for the request. Without rules it narrows its policy by the rest alone.
    pub fn covers(&self, subject: &Subject, new: Option<&Value>) -> Result<bool, ApiError> {
        let is_named = self.rules.is_empty() || self.first_match(&self.rules, subject).is_some();
        Ok(is_named && self.selects(subject, new)?)
    }

    fn selects(&self, subject: &Subject, new: Option<&Value>) -> Result<bool, ApiError> {
        let mut objects = new.into_iter().chain(subject.attributes.old);
        if !objects.any(|object| self.object_selector.select(object))
            || self.first_match(&self.exclude_resource_rules, subject).is_some()
        {
            return Ok(false);
        }
        let selector = &self.namespace_selector;
        let is_whole = subject.subresource().is_empty();
        Ok(match new.filter(|_| subject.is_namespace() && is_whole) {
            _ if selector.0.is_empty() => true,
            Some(namespace) => selector.select(namespace),
            None if subject.namespace.is_empty() => true,
            None => {
                let namespace = subject.namespace_entry()?;
                selector.0.matches(|key| namespace.item.label(key))
            }
        })
    }

    fn first_match(&self, rules: &[Rule], subject: &Subject) -> Option<String> {
        let own = &subject.resource().api_version;
        let rules = || rules.iter().filter(|rule| rule.is_for(subject));
        if rules().any(|rule| rule.has_version(own)) {
            return Some(own.clone());
        }
        if self.match_policy == MatchPolicy::Exact {
            return None;
        }
        rules().find_map(|rule| subject.equivalents().into_iter().find(|it| rule.has_version(it)))
    }
}

impl Rule {
    /// Whether all but the group and the version match.
    fn is_for(&self, subject: &Subject) -> bool {
        let resource = subject.resource();
        let is_meant = |pattern: &String| {
            let (plural, subresource) = pattern.split_once('/').unwrap_or((pattern, ""));
            fits(plural, &resource.plural) && fits(subresource, subject.subresource())
        };
        self.resources.iter().any(is_meant)
            && self.operations.iter().any(|each| fits(each, subject.operation()))
            && self.scope != if resource.namespaced { "Cluster" } else { "Namespaced" }
            && (self.resource_names.is_empty() || self.resource_names.contains(&subject.name))
    }

    fn has_version(&self, api_version: &str) -> bool {
        let (group, version) = split_api_version(api_version);
        self.api_groups.iter().any(|each| fits(each, group))
            && self.api_versions.iter().any(|each| fits(each, version))
    }
}

fn fits(pattern: &str, name: &str) -> bool {
    pattern == "*" || pattern == name
}
