//! The OpenAPI documents of a catalog, each built when it is first asked for.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use bytes::Bytes;
use openapi::publish::{self, Api, Document};
use serde_json::{Value, json};

use super::discovery::verb_names;
use super::{Catalog, ObjectSchema, Resource};
use crate::fingerprint::fingerprint;

/// The documents of one catalog.
pub struct Documents {
    catalog: Arc<Catalog>,
    /// By path, such as `apis/machine.openshift.io/v1beta1`.
    v3: BTreeMap<String, Arc<GroupVersion>>,
    v2: OnceLock<Bytes>,
    v2_protobuf: OnceLock<Bytes>,
}

struct GroupVersion {
    resources: Vec<Arc<Resource>>,
    hash: String,
    document: OnceLock<Bytes>,
}

impl Documents {
    /// Takes over from `previous` the documents of the groups that have not changed.
    pub fn new(catalog: Arc<Catalog>, previous: Option<&Self>) -> Self {
        let mut members = BTreeMap::<_, Vec<_>>::new();
        for resource in catalog.served() {
            let root = if resource.group.is_empty() { "api" } else { "apis" };
            members
                .entry(format!("{root}/{}", resource.api_version))
                .or_default()
                .push(resource.clone());
        }
        let v3 = members.into_iter().map(|(path, resources)| {
            let hash = hash_of(&resources);
            let kept =
                previous.and_then(|previous| previous.v3.get(&path)).filter(|old| old.hash == hash);
            let fresh = || {
                Arc::new(GroupVersion { resources, hash: hash.clone(), document: OnceLock::new() })
            };
            let entry = kept.cloned().unwrap_or_else(fresh);
            (path, entry)
        });
        Self { v3: v3.collect(), catalog, v2: OnceLock::new(), v2_protobuf: OnceLock::new() }
    }

    pub fn describes(&self, catalog: &Arc<Catalog>) -> bool {
        Arc::ptr_eq(&self.catalog, catalog)
    }

    /// Changes when any document does.
    pub fn hash(&self) -> String {
        fingerprint(self.v3_index().to_string().as_bytes())
    }

    /// `/openapi/v3`. Clients cache each document by the hash in its URL.
    pub fn v3_index(&self) -> Value {
        let link = |(path, entry): (&String, &Arc<GroupVersion>)| {
            (
                path.clone(),
                json!({"serverRelativeURL": format!("/openapi/v3/{path}?hash={}", entry.hash)}),
            )
        };
        json!({"paths": self.v3.iter().map(link).collect::<Value>()})
    }

    /// One group version's document, and its hash.
    pub fn v3(&self, path: &str) -> Option<(Bytes, &str)> {
        let entry = self.v3.get(path)?;
        let build = || describe(Document::v3(), entry.resources.iter());
        Some((entry.document.get_or_init(build).clone(), &entry.hash))
    }

    pub fn v2(&self) -> Bytes {
        self.v2.get_or_init(|| describe(Document::v2(), self.catalog.served())).clone()
    }

    pub fn v2_protobuf(&self) -> Bytes {
        let build = || publish::v2_protobuf(&self.v2()).unwrap_or_default().into();
        self.v2_protobuf.get_or_init(build).clone()
    }
}

/// A hash of all that goes into a document, so that the index needn't build any.
fn hash_of(resources: &[Arc<Resource>]) -> String {
    let mut inputs = String::from(env!("CARGO_PKG_VERSION"));
    for resource in resources {
        let Resource { plural, kind, list_kind, namespaced, subresources, verbs, .. } = &**resource;
        let subresources: Vec<_> = subresources.iter().map(|each| each.name).collect();
        let custom =
            resource.custom().map(|custom| (&custom.selectable_fields, custom.served.hash()));
        inputs +=
            &format!("{:?}", (plural, kind, list_kind, namespaced, subresources, verbs, custom));
    }
    fingerprint(inputs.as_bytes())
}

fn describe<'a>(
    mut document: Document,
    resources: impl Iterator<Item = &'a Arc<Resource>>,
) -> Bytes {
    for resource in resources {
        let subresources: Vec<_> =
            resource.subresources.iter().map(|each| each.name.as_str()).collect();
        let schema = resource.custom().map(|custom| custom.served.source()).unwrap_or_default();
        document.add(&Api {
            group: &resource.group,
            version: &resource.version,
            kind: &resource.kind,
            list_kind: &resource.list_kind,
            plural: &resource.plural,
            namespaced: resource.namespaced,
            verbs: &verb_names(&resource.verbs),
            subresources: &subresources,
            selectable_fields: resource.custom().map_or(&[], |custom| &custom.selectable_fields),
            shape: match resource.schema {
                ObjectSchema::Builtin(r#type) => publish::Shape::Builtin(r#type),
                ObjectSchema::Custom(_) => publish::Shape::Custom(&schema),
            },
        });
    }
    document.finish().into()
}
