//! ValidatingAdmissionPolicy: rules in CEL, which act through their bindings.

mod binding;
mod rules;

use std::sync::Arc;

use apimachinery::{ApiError, Cause, Object};
use serde_json::Value;

use self::binding::{Action, Binding};
use self::rules::{Failure, Policy};
use super::dynamic::{Configurations, Dynamic, FailurePolicy, Input, Named, Subject};
use crate::registry::{Attributes, Plugin, parse};
use crate::runtime::{MaybeReady, compute};

const POLICIES: &str = "admissionregistration.k8s.io/validatingadmissionpolicies/";
const BINDINGS: &str = "admissionregistration.k8s.io/validatingadmissionpolicybindings/";
/// No policy can stand in the way of its own repair, or of a review.
const EXEMPT: [&str; 4] = [POLICIES, BINDINGS, "authentication.k8s.io/", "authorization.k8s.io/"];

pub struct ValidatingPolicies {
    dynamic: Arc<Dynamic>,
    policies: Configurations<Policy>,
    bindings: Configurations<Binding>,
}

impl ValidatingPolicies {
    pub fn new(dynamic: &Arc<Dynamic>) -> Self {
        let (policies, bindings) = (Configurations::new(POLICIES), Configurations::new(BINDINGS));
        Self { dynamic: dynamic.clone(), policies, bindings }
    }

    async fn enforce(
        &self,
        subject: Subject<'_>,
        new: Option<&Value>,
        bindings: Vec<Named<Binding>>,
    ) -> Result<(), ApiError> {
        let store = subject.attributes.registry.store();
        let mut trial = Trial { subject, new, denial: None };
        for policy in self.policies.current(store, Policy::compile)? {
            let own: Vec<_> =
                bindings.iter().filter(|(_, it)| it.policy_name == *policy.0).collect();
            if !own.is_empty() {
                trial.apply(&policy, &own).await?;
            }
        }
        trial.denial.take().map_or(Ok(()), |denial| Err(trial.refusal(denial)))
    }
}

impl Plugin for ValidatingPolicies {
    fn handles(&self, _: &Attributes) -> bool {
        true
    }

    fn validate<'a>(
        &'a self,
        attributes: &'a Attributes,
        new: Option<&'a Value>,
    ) -> MaybeReady<'a> {
        let prefix = &attributes.request.target.resource.storage.prefix;
        let is_exempt = EXEMPT.iter().any(|exempt| prefix.starts_with(exempt));
        let Some(authorizer) = self.dynamic.authorizer().filter(|_| !is_exempt) else {
            return MaybeReady::ok(());
        };
        match self.bindings.current(attributes.registry.store(), Binding::of) {
            Ok(bindings) if !bindings.is_empty() => {
                let subject = Subject::new(attributes, authorizer, new);
                MaybeReady::later(self.enforce(subject, new, bindings))
            }
            outcome => outcome.map(drop).into(),
        }
    }
}

/// One request before all policies. A denial doesn't end it, since later ones may have warnings.
struct Trial<'a> {
    subject: Subject<'a>,
    new: Option<&'a Value>,
    /// The first.
    denial: Option<Failure>,
}

impl Trial<'_> {
    async fn apply(
        &mut self,
        named: &Named<Policy>,
        bindings: &[&Named<Binding>],
    ) -> Result<(), ApiError> {
        let (name, policy) = named;
        let version = policy.criteria().version_for(&self.subject, self.new);
        let Some(version) = version.transpose() else { return Ok(()) };
        let setup = version
            .map_err(|error| error.to_string())
            .and_then(|version| Ok((version, policy.param_resource(&self.subject)?)));
        let (version, param_resource) = match setup {
            Ok(setup) => setup,
            Err(why) => {
                self.misconfigured(named, None, &why);
                return Ok(());
            }
        };
        let mut input = None;
        for (binding_name, binding) in bindings {
            let params = binding.params(&self.subject, self.new, param_resource.as_ref()).await;
            let ready = match params {
                Ok(params) if params.is_empty() => continue,
                Ok(params) => self.input(&mut input, &version).await.map(|input| (input, params)),
                Err(why) => Err(why),
            };
            match ready {
                Ok((input, params)) => {
                    for failure in self.judge(policy, input, params).await? {
                        self.act(name, binding_name, &binding.validation_actions, failure);
                    }
                }
                Err(why) => self.misconfigured(named, Some(binding_name), &why),
            }
        }
        Ok(())
    }

    /// The request in the policy's version, which is converted once for all its bindings.
    async fn input(
        &self,
        known: &mut Option<Arc<Input>>,
        api_version: &str,
    ) -> Result<Arc<Input>, String> {
        if let Some(input) = known {
            return Ok(input.clone());
        }
        let input = self.subject.input(self.new, api_version).await;
        let input = input.map_err(|why| format!("failed to convert object version: {why}"))?;
        Ok(known.insert(Arc::new(input)).clone())
    }

    async fn judge(
        &self,
        policy: &Arc<Policy>,
        input: Arc<Input>,
        params: Vec<Value>,
    ) -> Result<Vec<Failure>, ApiError> {
        let namespace = match self.subject.resource().namespaced {
            true => parse(self.subject.namespace_entry()?.item.json()),
            false => Value::Null,
        };
        let (is_long, policy) = (policy.is_costly() || params.len() > 1, policy.clone());
        let judge_all =
            move || Ok(params.iter().flat_map(|it| policy.judge(&input, it, &namespace)).collect());
        compute(is_long, judge_all).await
    }

    fn act(&mut self, policy: &str, binding: &str, actions: &[Action], failure: Failure) {
        let source = format!("ValidatingAdmissionPolicy '{policy}' with binding '{binding}'");
        let actions = if failure.always_denies { &[Action::Deny][..] } else { actions };
        for action in actions {
            let text = || format!("Validation failed for {source}: {}", failure.message);
            match action {
                Action::Deny => self.deny(&source, failure.clone()),
                Action::Warn => self.subject.attributes.request.warnings.push(text()),
                Action::Audit => {
                    let Subject { name, namespace, .. } = &self.subject;
                    let resource = &self.subject.resource().plural;
                    tracing::info!(resource, namespace, name, failure = text(), "audit");
                }
            }
        }
    }

    fn misconfigured(&mut self, (name, policy): &Named<Policy>, binding: Option<&str>, why: &str) {
        if policy.failure_policy() == FailurePolicy::Ignore {
            return;
        }
        let with = binding.map(|it| format!(" with binding '{it}'")).unwrap_or_default();
        let what = if binding.is_some() { "binding" } else { "policy" };
        let failure = Failure::new(format!("failed to configure {what}: {why}"));
        self.deny(&format!("ValidatingAdmissionPolicy '{name}'{with}"), failure);
    }

    fn deny(&mut self, source: &str, failure: Failure) {
        let message = format!("{source} denied request: {}", failure.message);
        self.denial.get_or_insert(Failure { message, ..failure });
    }

    fn refusal(&self, Failure { message, code, .. }: Failure) -> ApiError {
        let prefix = self.new.map_or("", |new| new.metadata().generate_name());
        let name = [&*self.subject.name, prefix].into_iter().find(|name| !name.is_empty());
        let (resource, name) =
            (self.subject.resource().group_resource(), name.unwrap_or("Unknown"));
        ApiError::new(code, ApiError::forbidden(resource, name, &message).to_string())
            .about(resource, name)
            .with_causes([Cause { reason: "", message, field: String::new() }])
    }
}
