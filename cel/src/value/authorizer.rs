//! The questions that an expression can put to an authorizer.

use std::rc::Rc;

use super::Value;

/// May somebody do this? What an expression has not set is empty.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[allow(missing_docs, reason = "each field is set by the function of its name")]
pub struct Question {
    /// The namespace and the name of whom it is about, unless that is the request's own user.
    pub service_account: Option<(String, String)>,
    pub verb: String,
    /// A path that is no resource's. With it, none of the fields below is set.
    pub path: String,
    pub group: String,
    pub resource: String,
    pub subresource: String,
    pub namespace: String,
    pub name: String,
    pub field_selector: String,
    pub label_selector: String,
}

/// An authorizer's answer.
#[derive(Clone, Debug, Default)]
pub struct Decision {
    /// Whether it says yes.
    pub allowed: bool,
    /// Why, if it says.
    pub reason: String,
    /// What went wrong, if anything did.
    pub error: Option<String>,
}

/// What answers questions, at once.
pub type Authorize<'a> = &'a dyn Fn(&Question) -> Decision;

pub const AUTHORIZER: &str = "kubernetes.authorization.Authorizer";
pub const PATH_CHECK: &str = "kubernetes.authorization.PathCheck";
pub const GROUP_CHECK: &str = "kubernetes.authorization.GroupCheck";
pub const RESOURCE_CHECK: &str = "kubernetes.authorization.ResourceCheck";
pub const DECISION: &str = "kubernetes.authorization.Decision";

/// A question on its way to being asked.
#[derive(Clone)]
pub struct Check<'a> {
    /// The name of its type, which says how far it has got.
    pub stage: &'static str,
    pub question: Question,
    pub authorize: Authorize<'a>,
}

impl<'a> Value<'a> {
    /// The value of a variable of the type [`AUTHORIZER`](crate::Type::AUTHORIZER).
    pub fn authorizer(authorize: Authorize<'a>) -> Self {
        Self::Check(Rc::new(Check { stage: AUTHORIZER, question: Question::default(), authorize }))
    }

    /// The value of a variable of the type [`RESOURCE_CHECK`](crate::Type::RESOURCE_CHECK): a
    /// question that lacks only its verb.
    pub fn resource_check(authorize: Authorize<'a>, question: Question) -> Self {
        Self::Check(Rc::new(Check { stage: RESOURCE_CHECK, question, authorize }))
    }
}
