//! The paths of a resource and the operations on them, in neither version's syntax.

use serde_json::{Value, json};

use super::definitions::{Definitions, Kind};
use super::parameters::{self as p, Parameter};
use super::{Api, group_version_kind};
use crate::builtin::model::meta;
use crate::view::{autoscaling_v1::Scale, prelude::Struct};

const JSON: &str = "application/json";
const YAML: &str = "application/yaml";
const JSON_STREAM: &str = "application/json;stream=watch";
const JSON_PATCH: &str = "application/json-patch+json";
const MERGE_PATCH: &str = "application/merge-patch+json";
const STRATEGIC_PATCH: &str = "application/strategic-merge-patch+json";
const APPLY_PATCH: &str = "application/apply-patch+yaml";

/// An HTTP status code and its reason phrase.
pub(super) type Outcome = (&'static str, &'static str);

const OK: Outcome = ("200", "OK");
const CREATED: Outcome = ("201", "Created");
const ACCEPTED: Outcome = ("202", "Accepted");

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

#[derive(Clone, Copy, PartialEq, Eq)]
enum Verb {
    List,
    Create,
    DeleteCollection,
    Get,
    Update,
    Delete,
    Patch,
}

/// What a path addresses.
#[derive(Clone, Copy)]
enum Target<'a> {
    AllNamespaces,
    Collection,
    Object,
    Subresource(&'a str),
}

/// The routes of a resource. What they refer to is added to `definitions`.
pub(super) fn routes(api: &Api<'_>, definitions: &mut Definitions) -> Vec<Route> {
    let kind = definitions.kind(api);
    let mut builder = Builder { api, kind, definitions };
    let all_namespaces = api.namespaced.then_some(Target::AllNamespaces);
    let subresources = api.subresources.iter().map(|name| Target::Subresource(name));
    let targets = all_namespaces.into_iter().chain([Target::Collection, Target::Object]);
    targets.chain(subresources).filter_map(|target| builder.route(target)).collect()
}

struct Builder<'a> {
    api: &'a Api<'a>,
    kind: Kind,
    definitions: &'a mut Definitions,
}

impl Builder<'_> {
    fn route(&mut self, target: Target<'_>) -> Option<Route> {
        let served = self.api.verbs;
        let verbs = target.verbs().iter().filter(|verb| {
            matches!(target, Target::Subresource(_)) || served.contains(&verb.name())
        });
        let mut operations: Vec<_> = verbs.map(|&verb| self.operation(verb, target)).collect();

        let mut shared = operations.first()?.parameters.clone();
        shared.retain(|p| operations.iter().all(|operation| operation.parameters.contains(p)));
        for operation in &mut operations {
            operation.parameters.retain(|p| !shared.contains(p));
        }
        let (path, placeholders) = self.path(target);
        shared.extend(placeholders);
        shared.push(&p::PRETTY);
        shared.sort_by_key(|p| p.name);
        Some(Route { path, parameters: shared, operations })
    }

    fn path(&self, target: Target<'_>) -> (String, Vec<&'static Parameter>) {
        let Api { group, version, plural, namespaced, .. } = *self.api;
        let mut path = match group {
            "" => format!("/api/{version}"),
            _ => format!("/apis/{group}/{version}"),
        };
        let mut placeholders = Vec::new();
        if namespaced && !matches!(target, Target::AllNamespaces) {
            path += "/namespaces/{namespace}";
            placeholders.push(&p::NAMESPACE);
        }
        path.extend(["/", plural]);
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
        let api = self.api;
        let custom = api.is_custom();
        let object = match target {
            Target::Subresource("scale") => self.definitions.builtin(Scale::builtin()),
            _ => self.kind.object.clone(),
        };
        let gvk = group_version_kind(api.group, api.version, api.kind);
        let body = match verb {
            Verb::List | Verb::Get => None,
            Verb::DeleteCollection if custom => None,
            Verb::Create | Verb::Update => Some((object.clone(), true)),
            Verb::Patch => Some((self.definitions.builtin(meta("Patch")), true)),
            Verb::Delete | Verb::DeleteCollection => {
                Some((self.definitions.builtin(meta("DeleteOptions")), false))
            }
        };
        Operation {
            method: verb.method(),
            common: json!({
                "tags": [self.tag()],
                "description": self.description(verb, target),
                "operationId": self.operation_id(verb, target),
                "x-kubernetes-action": verb.action(),
                "x-kubernetes-group-version-kind": gvk,
            }),
            parameters: verb.parameters(custom),
            consumes: match (verb, custom) {
                (Verb::Patch, true) => &[JSON_PATCH, MERGE_PATCH, APPLY_PATCH],
                (Verb::Patch, false) => &[JSON_PATCH, MERGE_PATCH, STRATEGIC_PATCH, APPLY_PATCH],
                (_, true) => &[JSON, YAML],
                (_, false) => &["*/*"],
            },
            body: body.map(|(schema, required)| Body { schema, required }),
            produces: match (verb, custom) {
                (Verb::List, false) => &[JSON, YAML, JSON_STREAM],
                _ => &[JSON, YAML],
            },
            outcomes: match (verb, custom) {
                (Verb::Create, _) => &[OK, CREATED, ACCEPTED],
                (Verb::Update, _) | (Verb::Patch, false) => &[OK, CREATED],
                (Verb::Delete, _) => &[OK, ACCEPTED],
                _ => &[OK],
            },
            answer: match verb {
                Verb::List => self.kind.list.clone(),
                Verb::Delete | Verb::DeleteCollection => self.definitions.builtin(meta("Status")),
                _ => object,
            },
        }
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

    fn operation_id(&self, verb: Verb, target: Target<'_>) -> String {
        let (scope, suffix) = match target {
            Target::AllNamespaces => ("", "ForAllNamespaces".to_owned()),
            Target::Collection | Target::Object => ("Namespaced", String::new()),
            Target::Subresource(name) => ("Namespaced", camel_case(name, true)),
        };
        [
            verb.word(),
            &camel_case(self.short_group(), true),
            &camel_case(self.api.version, true),
            if verb == Verb::DeleteCollection { "Collection" } else { "" },
            if self.api.namespaced { scope } else { "" },
            self.api.kind,
            &suffix,
        ]
        .concat()
    }

    fn description(&self, verb: Verb, target: Target<'_>) -> String {
        let (word, kind) = (camel_case(verb.word(), true), self.api.kind);
        match (verb, target) {
            (Verb::List, _) => format!("List or watch {kind} objects."),
            (Verb::DeleteCollection, _) => format!("Delete the selected {kind} objects."),
            (_, Target::Subresource(name)) => format!("{word} /{name} of one {kind}."),
            _ => format!("{word} one {kind}."),
        }
    }
}

impl Target<'_> {
    fn verbs(self) -> &'static [Verb] {
        match self {
            Self::AllNamespaces => &[Verb::List],
            Self::Collection => &[Verb::List, Verb::Create, Verb::DeleteCollection],
            Self::Object => &[Verb::Get, Verb::Update, Verb::Delete, Verb::Patch],
            Self::Subresource("finalize") => &[Verb::Update],
            Self::Subresource(_) => &[Verb::Get, Verb::Update, Verb::Patch],
        }
    }
}

impl Verb {
    /// Its name in discovery.
    fn name(self) -> &'static str {
        match self {
            Self::List => "list",
            Self::Create => "create",
            Self::DeleteCollection => "deletecollection",
            Self::Get => "get",
            Self::Update => "update",
            Self::Delete => "delete",
            Self::Patch => "patch",
        }
    }

    fn method(self) -> &'static str {
        match self {
            Self::List | Self::Get => "get",
            Self::Create => "post",
            Self::Update => "put",
            Self::Delete | Self::DeleteCollection => "delete",
            Self::Patch => "patch",
        }
    }

    /// Its name in `x-kubernetes-action`.
    fn action(self) -> &'static str {
        match self {
            Self::Create | Self::Update => self.method(),
            _ => self.name(),
        }
    }

    /// Its name in operation ids.
    fn word(self) -> &'static str {
        match self {
            Self::Get => "read",
            Self::Update => "replace",
            Self::DeleteCollection => "delete",
            _ => self.name(),
        }
    }

    /// A cluster publishes slightly different ones for custom kinds, though it treats both alike.
    fn parameters(self, custom: bool) -> Vec<&'static Parameter> {
        let mut parameters = match (self, custom) {
            (Self::List, _) | (Self::DeleteCollection, true) => {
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
