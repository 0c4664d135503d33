//! The routes of a resource.

use serde_json::{Value, json};

use super::connect::Connection;
use super::definitions::{Definitions, Kind};
use super::operation::{ACCEPTED, ANY, Body, CREATED, OK, Operation, Route};
use super::parameters::{self as p, Parameter};
use super::verb::Verb;
use super::{Api, Shape, group_version_kind};
use crate::builtin::model::meta;
use crate::builtin::{self, ApiResource};
use crate::view::autoscaling_v1::Scale;
use crate::view::prelude::Struct;

const JSON: &str = "application/json";
const YAML: &str = "application/yaml";
const PROTOBUF: &str = "application/vnd.kubernetes.protobuf";
const JSON_STREAM: &str = "application/json;stream=watch";
const PROTOBUF_STREAM: &str = "application/vnd.kubernetes.protobuf;stream=watch";
const JSON_PATCH: &str = "application/json-patch+json";
const MERGE_PATCH: &str = "application/merge-patch+json";
const STRATEGIC_PATCH: &str = "application/strategic-merge-patch+json";
const APPLY_PATCH: &str = "application/apply-patch+yaml";

/// What a path addresses.
#[derive(Clone, Copy, PartialEq)]
enum Target<'a> {
    AllNamespaces,
    Collection,
    Object,
    Subresource(&'a str),
}

/// The routes of a resource. What they refer to is added to `definitions`.
pub(super) fn routes(api: &Api<'_>, definitions: &mut Definitions) -> Vec<Route> {
    use Verb::{Create, Delete, DeleteCollection, Get, List, Patch, Update, Watch, WatchList};

    let kind = definitions.kind(api);
    let mut builder = Builder { api, kind, definitions, routes: Vec::new() };
    builder.route(Target::Collection, &[List, Create, DeleteCollection]);
    builder.route(Target::Object, &[Get, Update, Delete, Patch]);
    builder.route(Target::AllNamespaces, &[List]);
    if !api.is_custom() {
        builder.route(Target::Collection, &[WatchList]);
        builder.route(Target::Object, &[Watch]);
        builder.route(Target::AllNamespaces, &[WatchList]);
        builder.discovery();
    }
    for name in api.subresources {
        match Connection::of(name) {
            Some(connection) => builder.connect(name, connection),
            None => builder.route(Target::Subresource(name), &[Get, Create, Update, Patch]),
        }
    }
    builder.routes
}

struct Builder<'a> {
    api: &'a Api<'a>,
    kind: Kind,
    definitions: &'a mut Definitions,
    routes: Vec<Route>,
}

impl Builder<'_> {
    /// Adds a route with those of `verbs` that are served, if any is.
    fn route(&mut self, target: Target<'_>, verbs: &[Verb]) {
        let served: Vec<_> = verbs.iter().filter(|verb| self.serves(**verb, target)).collect();
        let Some(first) = served.first() else { return };
        let (path, mut own) = self.path(target, first.name() == "watch");
        own.push(&p::PRETTY);
        let operations = served.into_iter().map(|&verb| self.operation(verb, target)).collect();
        self.routes.push(Route::new(path, own, operations));
    }

    fn serves(&self, verb: Verb, target: Target<'_>) -> bool {
        match (target, self.facts(target)) {
            (Target::AllNamespaces, _) if !self.api.namespaced => false,
            (Target::Subresource(_), Some(facts)) => facts.verbs().any(|name| name == verb.name()),
            (Target::Subresource(_), None) => verb != Verb::Create,
            _ => self.api.verbs.contains(&verb.name()),
        }
    }

    /// What the tables say of a built-in resource or subresource.
    fn facts(&self, target: Target<'_>) -> Option<&'static ApiResource> {
        let Shape::Builtin(t) = self.api.shape else { return None };
        let resource = builtin::resource(t.api_version(), self.api.plural)?;
        match target {
            Target::Subresource(name) => {
                resource.subresources().find(|each| each.subresource() == Some(name))
            }
            _ => Some(resource),
        }
    }

    fn connect(&mut self, name: &str, connection: Connection) {
        let target = Target::Subresource(name);
        let (path, placeholders) = self.path(target, false);
        let routes = connection.routes(path, placeholders, |method, suffix| {
            let id = self.operation_id("connect", &camel_case(method, true), target) + suffix;
            let description = format!("Connect to /{name} of one {}.", self.api.kind);
            self.common(id, "connect", description, target)
        });
        self.routes.extend(routes);
    }

    /// The list of the resources of this one's group version.
    fn discovery(&mut self) {
        let operation = Operation {
            method: "get",
            common: json!({
                "tags": [self.tag()],
                "description": "List the resources of this group version.",
                "operationId": format!("get{}APIResources", self.group_version()),
            }),
            parameters: Vec::new(),
            consumes: &[JSON, YAML],
            body: None,
            produces: &[JSON, YAML],
            outcomes: &[OK],
            answer: self.definitions.builtin(meta("APIResourceList")),
        };
        self.routes.push(Route::new(self.root() + "/", Vec::new(), vec![operation]));
    }

    fn root(&self) -> String {
        match *self.api {
            Api { group: "", version, .. } => format!("/api/{version}"),
            Api { group, version, .. } => format!("/apis/{group}/{version}"),
        }
    }

    fn path(&self, target: Target<'_>, is_watch: bool) -> (String, Vec<&'static Parameter>) {
        let mut path = self.root() + if is_watch { "/watch" } else { "" };
        let mut placeholders = Vec::new();
        if self.api.namespaced && target != Target::AllNamespaces {
            path += "/namespaces/{namespace}";
            placeholders.push(&p::NAMESPACE);
        }
        path.extend(["/", self.api.plural]);
        if matches!(target, Target::Object | Target::Subresource(_)) {
            path += "/{name}";
            placeholders.push(&p::NAME);
        }
        if let Target::Subresource(name) = target {
            path.extend(["/", name]);
        }
        (path, placeholders)
    }

    fn operation(&mut self, verb: Verb, target: Target<'_>) -> Operation {
        let (custom, facts) = (self.api.is_custom(), self.facts(target));
        let is_log = target == Target::Subresource("log");
        let object = match (target, facts.and_then(ApiResource::r#type)) {
            (Target::Subresource("scale"), _) => self.definitions.builtin(Scale::builtin()),
            (Target::Subresource(_), Some(t)) => self.definitions.builtin(t),
            _ => self.kind.object.clone(),
        };
        let mut shared = |name| self.definitions.builtin(meta(name));
        let body = match verb {
            Verb::List | Verb::Get | Verb::WatchList | Verb::Watch => None,
            Verb::DeleteCollection if custom => None,
            Verb::Create | Verb::Update => Some((object.clone(), true)),
            Verb::Patch => Some((shared("Patch"), true)),
            Verb::Delete | Verb::DeleteCollection => Some((shared("DeleteOptions"), false)),
        };
        let answer = match verb {
            _ if is_log => json!({"type": "string"}),
            Verb::Delete if facts.is_some_and(|facts| facts.returns_deleted_object) => object,
            Verb::Delete | Verb::DeleteCollection => shared("Status"),
            Verb::WatchList | Verb::Watch => shared("WatchEvent"),
            Verb::List => self.kind.list.clone(),
            _ => object,
        };
        let qualifier = if verb == Verb::DeleteCollection { "Collection" } else { "" };
        let mut id = self.operation_id(verb.word(), qualifier, target);
        id += if verb == Verb::WatchList { "List" } else { "" };
        id += if target == Target::AllNamespaces { "ForAllNamespaces" } else { "" };
        Operation {
            method: verb.method(),
            common: self.common(id, verb.action(), self.description(verb, target), target),
            parameters: if is_log { p::LOG.to_vec() } else { verb.parameters(custom) },
            consumes: match (verb, custom) {
                (Verb::Patch, true) => &[JSON_PATCH, MERGE_PATCH, APPLY_PATCH],
                (Verb::Patch, false) => &[JSON_PATCH, MERGE_PATCH, STRATEGIC_PATCH, APPLY_PATCH],
                (_, true) => &[JSON, YAML],
                (_, false) => ANY,
            },
            body: body.map(|(schema, required)| Body { schema, required }),
            produces: match verb {
                _ if custom => &[JSON, YAML],
                _ if is_log => &["text/plain", JSON, YAML, PROTOBUF],
                Verb::List | Verb::WatchList | Verb::Watch => {
                    &[JSON, YAML, PROTOBUF, JSON_STREAM, PROTOBUF_STREAM]
                }
                _ => &[JSON, YAML, PROTOBUF],
            },
            outcomes: match (verb, custom) {
                (Verb::Create, _) => &[OK, CREATED, ACCEPTED],
                (Verb::Update, _) | (Verb::Patch, false) => &[OK, CREATED],
                (Verb::Delete, _) => &[OK, ACCEPTED],
                _ => &[OK],
            },
            answer,
        }
    }

    /// The members of an operation that both versions of OpenAPI spell alike.
    fn common(&self, id: String, action: &str, description: String, target: Target<'_>) -> Value {
        let Api { group, version, kind, .. } = *self.api;
        let gvk = match self.facts(target) {
            Some(facts) => group_version_kind(facts.kind_api_version(), facts.kind()),
            None => json!({"group": group, "version": version, "kind": kind}),
        };
        json!({
            "tags": [self.tag()],
            "description": description,
            "operationId": id,
            "x-kubernetes-action": action,
            "x-kubernetes-group-version-kind": gvk,
        })
    }

    /// The group as generated clients name it.
    fn short_group(&self) -> &str {
        match self.api.group {
            "" => "core",
            group => group.strip_suffix(".k8s.io").unwrap_or(group),
        }
    }

    fn tag(&self) -> String {
        let [group, version] = [self.short_group(), self.api.version].map(|s| camel_case(s, false));
        format!("{group}_{version}")
    }

    fn group_version(&self) -> String {
        camel_case(self.short_group(), true) + &camel_case(self.api.version, true)
    }

    fn operation_id(&self, word: &str, qualifier: &str, target: Target<'_>) -> String {
        let is_scoped = self.api.namespaced && target != Target::AllNamespaces;
        let scope = if is_scoped { "Namespaced" } else { "" };
        let subresource = if let Target::Subresource(name) = target { name } else { "" };
        [
            word,
            &self.group_version(),
            qualifier,
            scope,
            self.api.kind,
            &camel_case(subresource, true),
        ]
        .concat()
    }

    fn description(&self, verb: Verb, target: Target<'_>) -> String {
        let (word, kind) = (camel_case(verb.word(), true), self.api.kind);
        match (verb, target) {
            (Verb::List, _) => format!("List or watch {kind} objects."),
            (Verb::WatchList, _) => format!("Watch {kind} objects."),
            (Verb::DeleteCollection, _) => format!("Delete the selected {kind} objects."),
            (_, Target::Subresource(name)) => format!("{word} /{name} of one {kind}."),
            _ => format!("{word} one {kind}."),
        }
    }
}

/// Joins the words of a DNS name into an identifier, which can't start with a digit.
fn camel_case(name: &str, capital: bool) -> String {
    let letters = name.trim_start_matches(|c: char| !c.is_ascii_alphabetic());
    let mut capital = capital || letters.len() < name.len();
    let mut identifier = String::new();
    for c in letters.chars() {
        if c.is_ascii_alphanumeric() {
            identifier.push(if capital { c.to_ascii_uppercase() } else { c });
        }
        capital = !c.is_ascii_alphanumeric();
    }
    identifier
}
