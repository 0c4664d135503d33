//! What a request does, and to which part of an object.

use serde::{Deserialize, Serialize};

/// A Kubernetes verb.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verb {
    /// Reads one object.
    Get,
    /// Reads a collection.
    List,
    /// Follows a collection.
    Watch,
    /// `POST`.
    Create,
    /// `PUT`.
    Update,
    /// Any sort of patch, apply included.
    Patch,
    /// Deletes one object.
    Delete,
    /// Deletes a collection.
    DeleteCollection,
}

impl Verb {
    /// The verb that [`as_str`](Self::as_str) gives that name.
    pub fn from_name(name: &str) -> Option<Self> {
        use Verb::{Create, Delete, DeleteCollection, Get, List, Patch, Update, Watch};
        let all = [Get, List, Watch, Create, Update, Patch, Delete, DeleteCollection];
        all.into_iter().find(|verb| verb.as_str() == name)
    }

    /// The name that RBAC and discovery use.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Get => "get",
            Self::List => "list",
            Self::Watch => "watch",
            Self::Create => "create",
            Self::Update => "update",
            Self::Patch => "patch",
            Self::Delete => "delete",
            Self::DeleteCollection => "deletecollection",
        }
    }

    /// Whether it may change an object.
    pub fn writes(self) -> bool {
        !matches!(self, Self::Get | Self::List | Self::Watch)
    }
}

/// A part of an object with a path of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Subresource {
    Status,
    Scale,
    Finalize,
    Approval,
    Binding,
    EphemeralContainers,
    Eviction,
    Resize,
    Token,
}

impl Subresource {
    /// Those whose body is the object itself.
    pub const WHOLE: [Self; 5] =
        [Self::Approval, Self::EphemeralContainers, Self::Finalize, Self::Resize, Self::Status];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Status => "status",
            Self::Scale => "scale",
            Self::Finalize => "finalize",
            Self::Approval => "approval",
            Self::Binding => "binding",
            Self::EphemeralContainers => "ephemeralcontainers",
            Self::Eviction => "eviction",
            Self::Resize => "resize",
            Self::Token => "token",
        }
    }

    pub fn verbs(self) -> &'static [Verb] {
        match self {
            Self::Status
            | Self::Scale
            | Self::Approval
            | Self::EphemeralContainers
            | Self::Resize => &[Verb::Get, Verb::Patch, Verb::Update],
            Self::Finalize => &[Verb::Update],
            Self::Binding | Self::Eviction | Self::Token => &[Verb::Create],
        }
    }
}
