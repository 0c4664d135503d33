//! Validating webhooks, which are all called at once.

use std::sync::Arc;

use apimachinery::ApiError;
use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use serde_json::Value;

use super::hook::{Hook, Hooks};
use super::review::Phase;
use crate::admission::dynamic::{Dynamic, Subject};
use crate::registry::{Attributes, Plugin};
use crate::runtime::MaybeReady;

pub struct ValidatingWebhooks(Hooks);

impl ValidatingWebhooks {
    pub fn new(dynamic: &Arc<Dynamic>) -> Self {
        Self(Hooks::new(dynamic, "admissionregistration.k8s.io/validatingwebhookconfigurations/"))
    }
}

impl Plugin for ValidatingWebhooks {
    fn handles(&self, _: &Attributes) -> bool {
        true
    }

    fn validate<'a>(
        &'a self,
        attributes: &'a Attributes,
        new: Option<&'a Value>,
    ) -> MaybeReady<'a> {
        match self.0.prepare(attributes, new) {
            Ok(Some((subject, hooks))) => MaybeReady::later(ask_all(subject, hooks, new)),
            outcome => outcome.map(drop).into(),
        }
    }
}

/// Waits for every answer, since each may have warnings. The refusal that came first counts.
async fn ask_all(
    subject: Subject<'_>,
    hooks: Vec<Arc<Hook>>,
    new: Option<&Value>,
) -> Result<(), ApiError> {
    let (subject, mut calls) = (&subject, FuturesUnordered::new());
    for hook in hooks {
        if let Some(invocation) = hook.invocation(subject, new).await? {
            calls.push(
                async move { hook.call(subject, &invocation.input, Phase::Validating).await },
            );
        }
    }
    let mut verdict = Ok(());
    while let Some(outcome) = calls.next().await {
        verdict = verdict.and(outcome.map(drop));
    }
    verdict
}
