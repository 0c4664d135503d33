//! What an operation does, and the names that this goes by.

use super::parameters::{self as p, Parameter};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Verb {
    List,
    Create,
    DeleteCollection,
    Get,
    Update,
    Delete,
    Patch,
    /// This and `Watch` are at the old paths under `/watch/`.
    WatchList,
    Watch,
}

impl Verb {
    /// Its name in discovery.
    pub fn name(self) -> &'static str {
        match self {
            Self::List => "list",
            Self::Create => "create",
            Self::DeleteCollection => "deletecollection",
            Self::Get => "get",
            Self::Update => "update",
            Self::Delete => "delete",
            Self::Patch => "patch",
            Self::WatchList | Self::Watch => "watch",
        }
    }

    pub fn method(self) -> &'static str {
        match self {
            Self::List | Self::Get | Self::WatchList | Self::Watch => "get",
            Self::Create => "post",
            Self::Update => "put",
            Self::Delete | Self::DeleteCollection => "delete",
            Self::Patch => "patch",
        }
    }

    /// Its name in `x-kubernetes-action`.
    pub fn action(self) -> &'static str {
        match self {
            Self::Create | Self::Update => self.method(),
            Self::WatchList => "watchlist",
            _ => self.name(),
        }
    }

    /// Its name in operation ids.
    pub fn word(self) -> &'static str {
        match self {
            Self::Get => "read",
            Self::Update => "replace",
            Self::DeleteCollection => "delete",
            _ => self.name(),
        }
    }

    /// A cluster publishes slightly different ones for custom kinds, though it treats both alike.
    pub fn parameters(self, custom: bool) -> Vec<&'static Parameter> {
        let mut parameters = match (self, custom) {
            (Self::List | Self::WatchList | Self::Watch, _) | (Self::DeleteCollection, true) => {
                [&p::SELECT[..], &p::WATCH].concat()
            }
            (Self::DeleteCollection, false) => [&p::SELECT[..], &p::DELETE].concat(),
            (Self::Get, true) => vec![&p::RESOURCE_VERSION],
            (Self::Get, false) => Vec::new(),
            (Self::Create | Self::Update, _) => p::WRITE.to_vec(),
            (Self::Patch, _) => [&p::WRITE[..], &[&p::FORCE]].concat(),
            (Self::Delete, _) => p::DELETE.to_vec(),
        };
        parameters.sort_by_key(|p| p.name);
        parameters
    }
}
