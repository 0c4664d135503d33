//! A binding: where its policy applies, with which parameters, and to what effect.

use std::sync::Arc;

use apimachinery::options::ListOptions;
use apimachinery::selector::FieldSelector;
use serde::Deserialize;
use serde_json::Value;

use crate::admission::dynamic::{Criteria, Selector, Subject};
use crate::catalog::{Resource, Target};
use crate::registry::parse;

#[derive(Deserialize)]
pub struct Document {
    spec: Binding,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Binding {
    pub policy_name: String,
    pub validation_actions: Vec<Action>,
    match_resources: Criteria,
    param_ref: Option<ParamRef>,
}

#[derive(Clone, Copy, Deserialize)]
pub enum Action {
    Deny,
    Warn,
    Audit,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct ParamRef {
    name: String,
    namespace: String,
    selector: Selector,
    parameter_not_found_action: String,
}

impl Binding {
    pub fn of(document: Document) -> Self {
        document.spec
    }

    /// The value of `params` in each run of the policy. There is none if the binding isn't for
    /// this request.
    pub async fn params(
        &self,
        subject: &Subject<'_>,
        new: Option<&Value>,
        resource: Option<&Arc<Resource>>,
    ) -> Result<Vec<Value>, String> {
        if !self.match_resources.covers(subject, new).map_err(|error| error.to_string())? {
            return Ok(Vec::new());
        }
        match resource.zip(self.param_ref.as_ref()) {
            Some((resource, reference)) => reference.find(subject, resource).await,
            None => Ok(vec![Value::Null]),
        }
    }
}

impl ParamRef {
    async fn find(
        &self,
        subject: &Subject<'_>,
        resource: &Arc<Resource>,
    ) -> Result<Vec<Value>, String> {
        let target = Target::new(resource, self.namespace(subject, resource)?, "");
        let fields = match self.name.as_str() {
            "" => FieldSelector::default(),
            name => FieldSelector::equal("metadata.name", name),
        };
        let options = ListOptions { labels: self.selector.0.clone(), fields, ..Default::default() };
        let page = subject.attributes.registry.list(&target, &options).await;
        let page = page.map_err(|error| error.to_string())?;
        if page.entries.is_empty() && self.parameter_not_found_action == "Deny" {
            let why = "no params found for policy binding with `Deny` parameterNotFoundAction";
            return Err(why.into());
        }
        Ok(page.objects().map(|it| parse(&it.json())).collect())
    }

    fn namespace<'a>(
        &'a self,
        subject: &'a Subject,
        of: &Resource,
    ) -> Result<&'a str, &'static str> {
        match (of.namespaced, self.namespace.as_str(), subject.namespace.as_str()) {
            (false, "", _) => Ok(""),
            (false, ..) => {
                Err("paramRef.namespace must not be provided for a cluster-scoped `paramKind`")
            }
            (true, "", "") => Err(
                "cannot use namespaced paramRef in policy binding that matches cluster-scoped resources",
            ),
            (true, "", namespace) | (true, namespace, _) => Ok(namespace),
        }
    }
}
