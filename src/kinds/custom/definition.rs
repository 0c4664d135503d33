//! From a stored CustomResourceDefinition to the resources that it defines.

use std::sync::Arc;

use apimachinery::{Subresource, Verb};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;
use storage::Revision;
use tokio_util::sync::CancellationToken;

use super::conversion::CustomConversion;
use super::webhook::{self, ConversionWebhook};
use super::{Custom, PrinterColumn, PrinterColumns};
use crate::catalog::discovery::version_priority;
use crate::catalog::{
    CustomSchema, Definition, Generation, Names, ObjectSchema, Origin, Resource, Storage,
    VersionSchema,
};
use crate::dialer::Dialer;
use crate::kinds::definition::PREFIX;
use crate::kinds::scale::ScalePaths;
use crate::registry::{Definer, Entry};

#[derive(Deserialize)]
struct Document {
    metadata: Metadata,
    spec: Spec,
    status: Status,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Metadata {
    uid: String,
    #[serde(default)]
    generation: i64,
    deletion_timestamp: Option<IgnoredAny>,
}

#[derive(Deserialize)]
struct Spec {
    group: String,
    scope: String,
    names: Names,
    versions: Vec<Version>,
    conversion: Option<Conversion>,
}

#[derive(Deserialize)]
struct Conversion {
    strategy: String,
    #[serde(default)]
    webhook: webhook::Settings,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Version {
    name: String,
    served: bool,
    storage: bool,
    #[serde(default)]
    deprecated: bool,
    deprecation_warning: Option<String>,
    schema: Validation,
    #[serde(default)]
    subresources: Subresources,
    #[serde(default)]
    additional_printer_columns: Vec<PrinterColumn>,
    #[serde(default)]
    selectable_fields: Vec<SelectableField>,
}

#[derive(Deserialize)]
struct Validation {
    #[serde(rename = "openAPIV3Schema")]
    schema: Box<RawValue>,
}

#[derive(Default, Deserialize)]
struct Subresources {
    status: Option<IgnoredAny>,
    scale: Option<ScalePaths>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct SelectableField {
    json_path: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Status {
    accepted_names: Names,
    conditions: Option<Vec<Condition>>,
    stored_versions: Option<Vec<String>>,
}

#[derive(Deserialize)]
struct Condition {
    r#type: String,
    status: String,
}

/// Reads the CustomResourceDefinitions in the store.
pub struct CustomResources {
    /// For their conversion webhooks.
    pub dialer: Option<Dialer>,
}

impl Definer for CustomResources {
    fn prefix(&self) -> &'static str {
        PREFIX
    }

    fn define(&self, entry: &Entry, previous: Option<&Definition>) -> Result<Definition, String> {
        let (key, revision) = (&*entry.key, entry.revision);
        let document: Document =
            serde_json::from_slice(entry.item.json()).map_err(|error| error.to_string())?;
        let Document { metadata, spec, status } = &document;
        let identity = (metadata.uid.clone(), metadata.generation);
        let generation = match previous.filter(|previous| previous.generation.identity == identity)
        {
            Some(previous) => previous.generation.clone(),
            None => new_generation(identity, revision, spec),
        };
        let holds = |r#type: &str| {
            status
                .conditions
                .iter()
                .flatten()
                .any(|each| each.r#type == r#type && each.status == "True")
        };
        let names = if holds("Established") { &status.accepted_names } else { &spec.names };
        let storage_index =
            spec.versions.iter().position(|each| each.storage).ok_or("no storage version")?;
        let conversion = spec.conversion.as_ref().filter(|it| it.strategy == "Webhook");
        let webhook = conversion
            .map(|it| Arc::new(ConversionWebhook::new(it.webhook.clone(), self.dialer.as_ref())));
        let builder = Builder {
            document: &document,
            names,
            generation: &generation,
            webhook,
            storage_index,
            key,
            revision,
        };
        let served = (0..spec.versions.len())
            .filter(|&index| holds("Established") && spec.versions[index].served);
        Ok(Definition {
            name: format!("{}.{}", spec.names.plural, spec.group),
            accepted_names: status.accepted_names.clone(),
            awaits_names: !holds("Established")
                || !holds("NamesAccepted")
                || status.accepted_names != spec.names,
            stored: builder.resource(storage_index),
            served: served.map(|index| builder.resource(index)).collect(),
            generation,
        })
    }
}

fn new_generation(identity: (String, i64), since: Revision, spec: &Spec) -> Generation {
    let schema = |version: &Version| {
        let api_version = format!("{}/{}", spec.group, version.name);
        Arc::new(VersionSchema::new(api_version, version.schema.schema.clone()))
    };
    Generation {
        identity,
        since,
        schemas: spec.versions.iter().map(schema).collect(),
        retired: CancellationToken::new(),
    }
}

struct Builder<'a> {
    document: &'a Document,
    names: &'a Names,
    generation: &'a Generation,
    webhook: Option<Arc<ConversionWebhook>>,
    storage_index: usize,
    key: &'a str,
    revision: Revision,
}

impl Builder<'_> {
    fn resource(&self, index: usize) -> Arc<Resource> {
        use Verb::{Create, Delete, DeleteCollection, Get, List, Patch, Update, Watch};
        let Document { metadata, spec, status } = self.document;
        let (version, names) = (&spec.versions[index], self.names);
        let custom = self.strategy(index);
        let terminating = metadata.deletion_timestamp.is_some();
        let stored = &self.generation.schemas[self.storage_index];
        let scale = custom.scale.clone().map(ScalePaths::subresource);
        let subresources =
            custom.has_status.then(|| Subresource::Status.into()).into_iter().chain(scale);
        let conversion = Arc::new(CustomConversion {
            kind: names.kind.clone(),
            served: custom.served.clone(),
            stored: stored.clone(),
            versions: self.generation.schemas.clone(),
            webhook: self.webhook.clone(),
        });
        Arc::new(Resource {
            group: spec.group.clone(),
            version: version.name.clone(),
            api_version: custom.served.api_version.clone(),
            kind: names.kind.clone(),
            list_kind: names.list_kind.clone(),
            plural: spec.names.plural.clone(),
            singular: names.singular.clone(),
            short_names: names.short_names.clone(),
            categories: names.categories.clone(),
            namespaced: custom.namespaced,
            verbs: match terminating {
                true => vec![Delete, DeleteCollection, Get, List, Watch],
                false => vec![Delete, DeleteCollection, Get, List, Patch, Create, Update, Watch],
            },
            subresources: subresources.collect(),
            storage: Storage {
                prefix: format!("{}/{}/", spec.group, spec.names.plural),
                api_version: stored.api_version.clone(),
                schema_revision: self.generation.since,
            },
            definition: Some(Origin {
                guard: (self.key.into(), self.revision),
                terminating,
                retired: self.generation.retired.clone(),
                deprecation: version.deprecated.then(|| self.deprecation(version)),
                was_stored: status
                    .stored_versions
                    .iter()
                    .flatten()
                    .any(|each| *each == version.name),
            }),
            schema: ObjectSchema::Custom(CustomSchema {
                served: custom.served.clone(),
                versions: self.generation.schemas.clone(),
                translator: conversion.clone(),
                selectable_fields: custom.selectable_fields.clone(),
            }),
            conversion,
            strategy: Arc::new(custom),
        })
    }

    fn strategy(&self, index: usize) -> Custom {
        let (spec, schemas) = (&self.document.spec, &self.generation.schemas);
        let version = &spec.versions[index];
        let labels = version
            .selectable_fields
            .iter()
            .map(|field| field.json_path.trim_start_matches('.').into());
        Custom {
            kind: self.names.kind.clone(),
            namespaced: spec.scope == "Namespaced",
            has_status: version.subresources.status.is_some(),
            scale: version.subresources.scale.clone(),
            columns: PrinterColumns::new(version.additional_printer_columns.clone()),
            selectable_fields: labels.collect(),
            served: schemas[index].clone(),
        }
    }

    fn deprecation(&self, version: &Version) -> String {
        let Spec { group, names: Names { kind, .. }, versions, .. } = &self.document.spec;
        let successor = versions
            .iter()
            .filter(|each| each.served && !each.deprecated)
            .min_by_key(|each| version_priority(&each.name))
            .filter(|best| version_priority(&best.name) < version_priority(&version.name));
        let advice =
            successor.map(|best| format!("; use {group}/{} {kind}", best.name)).unwrap_or_default();
        let standard = || format!("{group}/{} {kind} is deprecated{advice}", version.name);
        version.deprecation_warning.clone().unwrap_or_else(standard)
    }
}
