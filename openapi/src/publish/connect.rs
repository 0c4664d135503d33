//! The routes of subresources that lead to a kubelet or a Service, and so have no objects.

use serde_json::{Value, json};

use super::operation::{ANY, OK, Operation, Route};
use super::parameters::{self as p, Parameter};

const STREAMS: &[&str] = &["get", "post"];
const ALL_METHODS: &[&str] = &["get", "put", "post", "delete", "options", "head", "patch"];

/// How a subresource is connected to.
pub(super) struct Connection {
    methods: &'static [&'static str],
    parameters: Vec<&'static Parameter>,
}

impl Connection {
    pub fn of(subresource: &str) -> Option<Self> {
        let (methods, parameters) = match subresource {
            "attach" => (STREAMS, p::ATTACH.to_vec()),
            "exec" => (STREAMS, [&p::ATTACH[..], &[&p::COMMAND]].concat()),
            "portforward" => (STREAMS, vec![&p::PORTS]),
            "proxy" => (ALL_METHODS, vec![&p::PROXY_PATH]),
            _ => return None,
        };
        Some(Self { methods, parameters })
    }

    /// `common` gives the shared members of an operation from its method and the end of its id.
    pub fn routes(
        self,
        path: String,
        mut parameters: Vec<&'static Parameter>,
        common: impl Fn(&str, &str) -> Value,
    ) -> Vec<Route> {
        let route = |path, parameters, suffix| {
            let operations = self.methods.iter().map(|&method| Operation {
                method,
                common: common(method, suffix),
                parameters: Vec::new(),
                consumes: ANY,
                body: None,
                produces: ANY,
                outcomes: &[OK],
                answer: json!({"type": "string"}),
            });
            Route::new(path, parameters, operations.collect())
        };
        parameters.extend(&self.parameters);
        let mut routes = vec![route(path.clone(), parameters.clone(), "")];
        if self.methods == ALL_METHODS {
            parameters.insert(0, &p::PATH);
            routes.push(route(path + "/{path}", parameters, "WithPath"));
        }
        routes
    }
}
