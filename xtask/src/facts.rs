//! What Go's reflection, the OpenAPI documents and discovery say, joined.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Map, Value};

use crate::Result;
use crate::reference::Reference;

const META: &str = "io.k8s.apimachinery.pkg.apis.meta.v1";
/// Kinds that are served, but that no document has.
const UNPUBLISHED: [&str; 2] = ["PartialObjectMetadata", "PartialObjectMetadataList"];

/// The keywords that don't follow from a Go type. Descriptions are not facts, and stay behind.
const KEYWORDS: [&str; 9] = [
    "default",
    "enum",
    "required",
    "x-kubernetes-list-map-keys",
    "x-kubernetes-list-type",
    "x-kubernetes-map-type",
    "x-kubernetes-patch-merge-key",
    "x-kubernetes-patch-strategy",
    "x-kubernetes-unions",
];

pub struct Facts {
    /// In the order of their names.
    pub structs: Vec<Struct>,
    /// In the order of discovery: by group, and with a group's preferred version first.
    pub resources: Vec<Resource>,
}

pub struct Struct {
    /// What the name of its OpenAPI definition starts with.
    pub package: String,
    pub name: String,
    /// Empty unless it is a kind.
    pub api_version: String,
    pub keywords: Map<String, Value>,
    pub fields: Vec<Field>,
}

/// The output of `facts/main.go`, which documents `Field` and `GoType`.
#[derive(Deserialize)]
pub struct Reflected {
    structs: BTreeMap<String, Vec<Field>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Field {
    pub name: String,
    pub go_name: String,
    pub numbers: Vec<u8>,
    pub r#type: GoType,
    pub pointer: bool,
    pub omit_empty: bool,
    pub omit_zero: bool,
    #[serde(skip)]
    pub keywords: Map<String, Value>,
}

#[derive(Deserialize)]
pub struct GoType {
    pub name: String,
    pub kind: String,
    pub r#struct: Option<String>,
    pub member: Option<Box<GoType>>,
}

/// A resource or a subresource, as discovery lists it.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Resource {
    pub api_version: String,
    pub name: String,
    pub singular_name: String,
    pub namespaced: bool,
    /// With `version`, where the kind is from if that is not `api_version`.
    pub group: String,
    pub version: String,
    pub kind: String,
    pub verbs: Vec<String>,
    pub short_names: Vec<String>,
    pub categories: Vec<String>,
    pub storage_version_hash: String,
    pub returns_deleted_object: bool,
}

#[derive(Deserialize)]
struct GroupList {
    groups: Vec<Group>,
}

#[derive(Deserialize)]
struct Group {
    versions: Vec<Version>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Version {
    group_version: String,
}

#[derive(Deserialize)]
struct ResourceList {
    resources: Vec<Resource>,
}

impl Facts {
    pub fn gather(mut reflected: Reflected, server: &Reference) -> Result<Self> {
        let groups = server.get::<GroupList>("/apis")?.groups;
        let named = groups.into_iter().flat_map(|group| group.versions);
        let api_versions = ["v1".to_owned()].into_iter().chain(named.map(|v| v.group_version));

        let (mut resources, mut definitions) = (Vec::new(), BTreeMap::new());
        let mut define = |mut document: Value| {
            if let Value::Object(schemas) = document["components"]["schemas"].take() {
                definitions.extend(schemas);
            }
        };
        for api_version in api_versions {
            let root = if api_version == "v1" { "api" } else { "apis" };
            let path = format!("/{root}/{api_version}");
            let document: Value = server.get(&format!("/openapi/v3{path}"))?;
            for mut resource in server.get::<ResourceList>(&path)?.resources {
                resource.api_version = api_version.clone();
                resource.returns_deleted_object = resource.is_answer_to_delete(&path, &document);
                resources.push(resource);
            }
            define(document);
        }
        for path in ["api", "apis"] {
            define(server.get(&format!("/openapi/v3/{path}"))?);
        }

        reflected.structs.insert(format!("{META}.Patch"), Vec::new());
        let mut structs = Vec::new();
        for (full_name, fields) in reflected.structs {
            let (package, name) = full_name.rsplit_once('.').ok_or("a struct has no package")?;
            match definitions.get(&full_name) {
                Some(definition) => structs.push(Struct::new(package, name, fields, definition)),
                None if package == META && UNPUBLISHED.contains(&name) => structs.push(Struct {
                    api_version: "meta.k8s.io/v1".to_owned(),
                    ..Struct::new(package, name, fields, &Value::Null)
                }),
                None => {}
            }
        }
        structs.sort_by(|a, b| (&a.name, &a.package).cmp(&(&b.name, &b.package)));
        Ok(Self { structs, resources })
    }

    /// The position of the struct with that OpenAPI definition.
    pub fn position(&self, definition: &str) -> Option<usize> {
        let wanted = definition.rsplit_once('.')?;
        self.structs.iter().position(|each| (&*each.package, &*each.name) == wanted)
    }
}

impl Struct {
    fn new(package: &str, name: &str, mut fields: Vec<Field>, definition: &Value) -> Self {
        for field in &mut fields {
            let property = &definition["properties"][&field.name];
            field.keywords = keywords(property);
            for member in ["items", "additionalProperties"] {
                if let Some(choices) = property[member].get("enum") {
                    field.keywords.insert(member.to_owned(), serde_json::json!({"enum": choices}));
                }
            }
        }
        // The kinds that every group shares are listed under the core group first.
        let kind = &definition["x-kubernetes-group-version-kind"][0];
        let [group, version] = ["group", "version"].map(|key| kind[key].as_str().unwrap_or(""));
        Self {
            package: package.to_owned(),
            name: name.to_owned(),
            api_version: api_version(group, version),
            keywords: keywords(definition),
            fields,
        }
    }

    /// Its module among the views, such as `apps_v1`.
    pub fn module(&self) -> String {
        let parts: Vec<_> = self.package.split('.').collect();
        parts[parts.len() - 2..].join("_")
    }

    /// The kind that this is the list of.
    pub fn listed_kind(&self) -> Option<&str> {
        self.name.strip_suffix("List").filter(|_| self.fields.iter().any(|f| f.name == "items"))
    }
}

impl Resource {
    pub fn kind_api_version(&self) -> String {
        match self.version.as_str() {
            "" => self.api_version.clone(),
            version => api_version(&self.group, version),
        }
    }

    fn is_answer_to_delete(&self, root: &str, document: &Value) -> bool {
        let scope = if self.namespaced { "/namespaces/{namespace}" } else { "" };
        let delete = &document["paths"][format!("{root}{scope}/{}/{{name}}", self.name)]["delete"];
        let answer = &delete["responses"]["200"]["content"]["application/json"]["schema"]["$ref"];
        answer.as_str().is_some_and(|name| name.ends_with(&format!(".{}", self.kind)))
    }
}

fn api_version(group: &str, version: &str) -> String {
    if group.is_empty() { version.to_owned() } else { format!("{group}/{version}") }
}

fn keywords(schema: &Value) -> Map<String, Value> {
    KEYWORDS.iter().filter_map(|&key| Some((key.to_owned(), schema.get(key)?.clone()))).collect()
}
