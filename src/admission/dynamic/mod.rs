//! What webhooks and policies share: both are objects that say which requests they judge.

mod configurations;
mod expressions;
mod matching;
mod subject;

use std::sync::{Arc, OnceLock};

use cel::{Decision, Question};
use serde::Deserialize;

pub use self::configurations::{Configurations, Named};
pub use self::expressions::{Conditions, Expression, Extras, MatchCondition, OUT_OF_BUDGET};
pub use self::matching::{Criteria, Selector};
pub use self::subject::{Authorizer, Input, Subject};
use crate::dialer::Dialer;
use crate::registry::Registry;
use crate::registry::authority::{Attributes, ResourceAttributes, service_account};

/// Dynamic admission, which only a running server has.
pub struct Dynamic {
    pub dialer: Dialer,
    authorizer: OnceLock<Authorizer>,
}

impl Dynamic {
    pub fn new(dialer: Dialer) -> Arc<Self> {
        Arc::new(Self { dialer, authorizer: OnceLock::new() })
    }

    /// Puts webhooks and policies into effect. What a server loads before this meets none of them.
    pub fn begin(&self, authorizer: Authorizer) {
        self.authorizer.get_or_init(|| authorizer);
    }

    /// Absent until it has begun.
    pub(super) fn authorizer(&self) -> Option<&Authorizer> {
        self.authorizer.get()
    }
}

/// Puts an expression's questions to whoever authorizes the server's requests.
pub fn authorizer(registry: &Arc<Registry>) -> Authorizer {
    // The registry owns the plugins that own this.
    let registry = Arc::downgrade(registry);
    Arc::new(move |user, question| {
        let Question { verb, path, group, resource, subresource, namespace, name, .. } = question;
        let resource =
            ResourceAttributes { group, version: "*", resource, subresource, namespace, name };
        let asked = Attributes { verb, path, resource: path.is_empty().then_some(resource) };
        let account = question.service_account.as_ref();
        let account = account.map(|(namespace, name)| service_account(namespace, name));
        let user = account.as_ref().unwrap_or(user);
        let answer = registry.upgrade().map(|it| it.authorize(user, &asked)).unwrap_or_default();
        Decision { allowed: answer.allowed, reason: answer.reason, error: None }
    })
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
pub enum FailurePolicy {
    #[default]
    Fail,
    Ignore,
}
