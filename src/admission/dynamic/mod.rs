//! What webhooks and policies share: both are objects that say which requests they judge.

mod configurations;
mod expressions;
mod matching;
mod subject;

use std::sync::{Arc, OnceLock};

use cel::Decision;
use serde::Deserialize;

pub use self::configurations::{Configurations, Named};
pub use self::expressions::{Conditions, Expression, Extras, MatchCondition, OUT_OF_BUDGET};
pub use self::matching::{Criteria, Selector};
pub use self::subject::{Authorizer, Input, Subject};
use crate::dialer::Dialer;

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

/// The authorizer of a server on which every user may do everything.
pub fn allow_everything() -> Authorizer {
    Arc::new(|_, _| Decision { allowed: true, ..Decision::default() })
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
pub enum FailurePolicy {
    #[default]
    Fail,
    Ignore,
}
