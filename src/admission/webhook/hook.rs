//! One configured webhook: whether a request is for it, and the call.

use std::sync::Arc;

use apimachinery::ApiError;
use apimachinery::go::quote;
use serde::Deserialize;
use serde_json::Value;

use super::review::{Phase, Review, Verdict};
use crate::admission::dynamic::{
    Conditions, Configurations, Criteria, Dynamic, Expression, Extras, FailurePolicy, Input,
    MatchCondition, Subject,
};
use crate::dialer::{ClientConfig, Dialer, Endpoint, Failure};
use crate::kinds::admissionregistration::Scope;
use crate::registry::Attributes;
use crate::runtime::compute;

/// A request, with all webhooks in the order of their calls.
type Calls<'a> = (Subject<'a>, Vec<Arc<Hook>>);

#[derive(Deserialize)]
struct Configuration {
    #[serde(default)]
    webhooks: Vec<Spec>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Spec {
    name: String,
    client_config: ClientConfig,
    #[serde(flatten)]
    criteria: Criteria,
    #[serde(default)]
    match_conditions: Vec<MatchCondition>,
    failure_policy: FailurePolicy,
    timeout_seconds: u64,
    admission_review_versions: Vec<String>,
    #[serde(default)]
    reinvocation_policy: String,
}

/// The webhooks of one phase.
pub struct Hooks {
    dynamic: Arc<Dynamic>,
    configurations: Configurations<Vec<Arc<Hook>>>,
}

impl Hooks {
    pub fn new(dynamic: &Arc<Dynamic>, prefix: &'static str) -> Self {
        Self { dynamic: dynamic.clone(), configurations: Configurations::new(prefix) }
    }

    /// The calls to consider, unless there are no webhooks for the request.
    pub fn prepare<'a>(
        &'a self,
        attributes: &'a Attributes,
        new: Option<&Value>,
    ) -> Result<Option<Calls<'a>>, ApiError> {
        // No webhook can stand in the way of its own repair.
        let is_exempt = attributes.request.target.resource.group == "admissionregistration.k8s.io";
        let Some(authorizer) = self.dynamic.authorizer().filter(|_| !is_exempt) else {
            return Ok(None);
        };
        let compile = |Configuration { webhooks }| {
            webhooks.into_iter().map(|spec| Hook::new(spec, &self.dynamic.dialer).into()).collect()
        };
        let configurations = self.configurations.current(attributes.registry.store(), compile)?;
        let hooks: Vec<_> = configurations.iter().flat_map(|(_, it)| it.iter().cloned()).collect();
        Ok((!hooks.is_empty()).then(|| (Subject::new(attributes, authorizer, new), hooks)))
    }
}

pub struct Hook {
    spec: Spec,
    conditions: Conditions,
    endpoint: Endpoint,
}

/// A request that is for a webhook, in the version that the webhook takes.
pub struct Invocation {
    pub api_version: String,
    pub input: Input,
}

impl Hook {
    fn new(spec: Spec, dialer: &Dialer) -> Self {
        let conditions = Conditions::compile(&spec.match_conditions, &mut Scope::new(false));
        Self { conditions, endpoint: dialer.endpoint(spec.client_config.clone()), spec }
    }

    pub fn name(&self) -> &str {
        &self.spec.name
    }

    pub fn may_be_reinvoked(&self) -> bool {
        self.spec.reinvocation_policy == "IfNeeded"
    }

    pub async fn invocation(
        self: &Arc<Self>,
        subject: &Subject<'_>,
        new: Option<&Value>,
    ) -> Result<Option<Invocation>, ApiError> {
        let Some(api_version) = self.spec.criteria.version_for(subject, new)? else {
            return Ok(None);
        };
        let input = subject.input(new, &api_version).await.map_err(ApiError::internal)?;
        let (hook, is_long) = (self.clone(), self.conditions.0.iter().any(Expression::is_costly));
        let judge = move || Ok((hook.conditions.hold(&input, Extras::NONE), input));
        match compute(is_long, judge).await? {
            (Ok(true), input) => Ok(Some(Invocation { api_version, input })),
            (Err(why), _) if self.spec.failure_policy == FailurePolicy::Fail => {
                Err(ApiError::forbidden(subject.resource().group_resource(), &subject.name, why))
            }
            _ => Ok(None),
        }
    }

    /// Asks the webhook, and returns the operations of its patch.
    pub async fn call(
        &self,
        subject: &Subject<'_>,
        input: &Input,
        phase: Phase,
    ) -> Result<Vec<Value>, ApiError> {
        let Verdict { warnings, denial, patch } = match self.exchange(input, phase).await {
            Ok(verdict) => verdict,
            Err(why) => {
                let failure = format!("failed calling webhook {}: {why}", quote(self.name()));
                if self.spec.failure_policy == FailurePolicy::Fail {
                    return Err(ApiError::internal(failure));
                }
                tracing::warn!(failure, "a webhook is ignored, as its failure policy says");
                return Ok(Vec::new());
            }
        };
        subject.attributes.request.warnings.extend(warnings);
        denial.map_or(Ok(patch), |denial| Err(denial.by(self.name())))
    }

    async fn exchange(&self, input: &Input, phase: Phase) -> Result<Verdict, String> {
        let review = Review::new(&self.spec.admission_review_versions, phase);
        match self.endpoint.call(&review.request(input), self.spec.timeout_seconds).await {
            Ok(answer) => review.verdict(answer),
            Err(Failure::Setup(why)) => Err(format!("could not get REST client: {why}")),
            Err(Failure::Call(why)) => Err(format!("failed to call webhook: {why}")),
        }
    }
}
