//! What the reviews ask of whoever authenticates the server's callers.

use std::sync::Arc;

use apimachinery::User;

use super::Registry;

pub trait Authority: Send + Sync {
    /// Who a caller with this bearer token would be.
    fn user_of_token(&self, token: &str) -> Option<Arc<User>>;
}

impl Registry {
    /// It comes late, because a server sets up its authentication while it fills its store.
    pub fn set_authority(&self, authority: Arc<dyn Authority>) {
        self.authority.get_or_init(|| authority);
    }

    pub fn user_of_token(&self, token: &str) -> Option<Arc<User>> {
        self.authority.get()?.user_of_token(token)
    }
}
