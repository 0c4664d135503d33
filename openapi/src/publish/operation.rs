//! Paths and the operations on them, in neither version's syntax.

use serde_json::Value;

use super::parameters::Parameter;

pub(super) const ANY: &[&str] = &["*/*"];

/// An HTTP status code and its reason phrase.
pub(super) type Outcome = (&'static str, &'static str);

pub(super) const OK: Outcome = ("200", "OK");
pub(super) const CREATED: Outcome = ("201", "Created");
pub(super) const ACCEPTED: Outcome = ("202", "Accepted");

/// A path, with at least one operation.
pub(super) struct Route {
    pub path: String,
    /// The parameters that all of its operations take.
    pub parameters: Vec<&'static Parameter>,
    pub operations: Vec<Operation>,
}

pub(super) struct Operation {
    pub method: &'static str,
    /// The members that both versions of OpenAPI spell alike.
    pub common: Value,
    pub parameters: Vec<&'static Parameter>,
    pub consumes: &'static [&'static str],
    pub body: Option<Body>,
    pub produces: &'static [&'static str],
    pub outcomes: &'static [Outcome],
    /// The schema of every successful answer.
    pub answer: Value,
}

pub(super) struct Body {
    pub schema: Value,
    pub required: bool,
}

impl Route {
    /// The parameters that all `operations` take move to the route, and join its own.
    pub fn new(path: String, own: Vec<&'static Parameter>, mut operations: Vec<Operation>) -> Self {
        let mut parameters =
            operations.first().map(|first| first.parameters.clone()).unwrap_or_default();
        parameters.retain(|p| operations.iter().all(|operation| operation.parameters.contains(p)));
        for operation in &mut operations {
            operation.parameters.retain(|p| !parameters.contains(p));
        }
        parameters.extend(own);
        parameters.sort_by_key(|p| p.name);
        Self { path, parameters, operations }
    }
}
