//! Which objects a list or a watch is about.

use std::borrow::Cow;
use std::sync::Arc;

use apimachinery::ApiError;
use apimachinery::options::ListOptions;
use apimachinery::selector::{FieldSelector, LabelSelector};
use storage::{Snapshot, Topic};

use super::labels::Summary;
use super::stored::FieldLabel;
use super::{Entry, Stored, name_in_key, stored};
use crate::catalog::{Resource, Target};
use crate::runtime::compute;

/// So many can be parsed without holding up other requests.
const FEW_OBJECTS: usize = 64;
const NAME: &str = "metadata.name";
const NAMESPACE: &str = "metadata.namespace";

pub(super) struct Selection {
    pub resource: Arc<Resource>,
    /// What their keys start with.
    pub prefix: String,
    labels: LabelSelector,
    /// Of the labels that `labels` demands.
    demanded: Summary,
    fields: FieldSelector,
    /// The labels in `fields` that an object's key doesn't answer.
    inner_fields: Vec<Arc<FieldLabel>>,
}

impl Selection {
    pub fn new(target: &Target, options: &ListOptions) -> Result<Self, ApiError> {
        let Target { resource, namespace, name, .. } = target;
        target.check_fields(&options.fields)?;
        let fields = match name.as_str() {
            "" => options.fields.clone(),
            name if options.fields.is_empty() => FieldSelector::equal(NAME, name),
            name if options.fields.exact(NAME) == Some(name) => options.fields.clone(),
            _ => {
                let message = "fieldSelector metadata.name doesn't match requested name";
                return Err(ApiError::bad_request(message));
            }
        };
        let has_full_path = !resource.namespaced || !namespace.is_empty();
        let prefix = resource
            .key(namespace, fields.exact(NAME).filter(|_| has_full_path).unwrap_or_default());
        let inner = fields.fields().filter(|label| !matches!(*label, NAME | NAMESPACE));
        let describe = |label: &str| FieldLabel {
            label: label.into(),
            api_version: resource.api_version.clone(),
            schema_revision: resource.storage.schema_revision,
        };
        let inner_fields = inner.map(describe).map(Arc::new).collect();
        let (resource, labels) = (resource.clone(), options.labels.clone());
        let demanded = Summary::of(labels.exact());
        Ok(Self { resource, prefix, labels, demanded, fields, inner_fields })
    }

    pub fn is_everything(&self) -> bool {
        self.labels.is_empty() && self.fields.is_empty()
    }

    /// One of its demands by which the store can sort writes, so that others don't wake a watcher.
    pub fn topic(&self) -> Option<Topic<Stored>> {
        fn topic(
            facet: String,
            value: &str,
            read: impl Fn(&Entry) -> Cow<'_, str> + Send + Sync + 'static,
        ) -> Option<Topic<Stored>> {
            Some(Topic { facet, read: Arc::new(read), value: value.into() })
        }

        if let Some(name) = self.fields.exact(NAME) {
            return topic(NAME.into(), name, |entry| name_in_key(&entry.key).1.into());
        }
        // Only a webhook could tell what the fields and labels are in the served version.
        if !self.resource.conversion.is_remote() {
            for field in &self.inner_fields {
                let Some(value) = self.fields.exact(&field.label) else { continue };
                let facet =
                    format!("{} {} {}", field.label, field.api_version, field.schema_revision);
                let (resource, field) = (self.resource.clone(), field.clone());
                return topic(facet, value, move |entry| {
                    entry.item.field(&resource, &field).into()
                });
            }
            if let Some((key, value)) = self.labels.exact().next() {
                let (facet, key) = (format!("metadata.labels.{key}"), key.to_owned());
                return topic(facet, value, move |entry| {
                    entry.item.label(&key).unwrap_or_default().into()
                });
            }
        }
        let namespace = self.fields.exact(NAMESPACE)?;
        topic(NAMESPACE.into(), namespace, |entry| name_in_key(&entry.key).0.into())
    }

    #[inline]
    pub fn includes(&self, entry: &Entry) -> bool {
        entry.item.labels.may_have(self.demanded) && self.matches(entry)
    }

    fn matches(&self, entry: &Entry) -> bool {
        let (namespace, name) = (|| name_in_key(&entry.key).0, || name_in_key(&entry.key).1);
        self.labels.matches(|key| entry.item.label(key))
            && self.fields.matches(|label| {
                match self.inner_fields.iter().find(|field| field.label == label) {
                    Some(field) => Cow::Owned(entry.item.field(&self.resource, field)),
                    None if label == NAME => name().into(),
                    None => namespace().into(),
                }
            })
    }

    /// The objects after the key `after` that may have the labels.
    fn candidates<'a>(
        &'a self,
        snapshot: &'a Snapshot<Stored>,
        after: Option<&'a str>,
    ) -> impl Iterator<Item = &'a Arc<Entry>> {
        snapshot.scan_marked(&self.prefix, after, self.demanded.0)
    }

    fn take<'a>(
        &self,
        candidates: impl Iterator<Item = &'a Arc<Entry>>,
        limit: usize,
    ) -> Vec<Arc<Entry>> {
        candidates.filter(|entry| self.matches(entry)).take(limit).cloned().collect()
    }

    /// The first `limit` objects after the key `after`, ready to be read.
    pub async fn select(
        self,
        snapshot: Snapshot<Stored>,
        after: Option<String>,
        limit: usize,
    ) -> Result<Vec<Arc<Entry>>, ApiError> {
        let (resource, parses) = (self.resource.clone(), !self.inner_fields.is_empty());
        if parses && resource.conversion.is_remote() {
            // The fields are those of the served version.
            let mut all: Vec<_> = snapshot.scan(&self.prefix, after.as_deref()).cloned().collect();
            stored::resolve(&resource, &mut all).await?;
            return Ok(self.take(all.iter(), limit));
        }
        let is_long = parses && snapshot.count(&self.prefix, after.as_deref()) > FEW_OBJECTS;
        let scan = move || Ok(self.take(self.candidates(&snapshot, after.as_deref()), limit));
        let mut entries = compute(is_long, scan).await?;
        stored::resolve(&resource, &mut entries).await?;
        Ok(entries)
    }
}
