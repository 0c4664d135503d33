//! Lists: selecting and paging over a snapshot.

use std::borrow::Cow;
use std::sync::Arc;

use apimachinery::options::ListOptions;
use apimachinery::selector::{FieldSelector, LabelSelector};
use apimachinery::{ApiError, Verb};
use storage::{Revision, Snapshot};

use super::paging::Token;
use super::stored::FieldLabel;
use super::{Entry, Registry, Stored, name_in_key, read_version, stored};
use crate::catalog::{Resource, Target};
use crate::runtime::compute;

/// So many can be parsed without holding up other requests.
const FEW_OBJECTS: usize = 64;

/// One page of a list.
pub struct Page {
    pub resource: Arc<Resource>,
    pub entries: Vec<Arc<Entry>>,
    pub revision: Revision,
    pub continue_token: Option<String>,
    pub remaining: Option<usize>,
}

impl Page {
    /// The JSON of each object from the one at `start`, converted only when it is reached.
    pub fn objects(&self, start: usize) -> impl Iterator<Item = Cow<'_, [u8]>> {
        self.entries[start..].iter().map(|entry| stored::borrow_json(&self.resource, &entry.item))
    }
}

/// The objects that a list or a watch is about.
pub(super) struct Selection {
    pub resource: Arc<Resource>,
    /// What their keys start with.
    pub prefix: String,
    labels: LabelSelector,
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
            name if options.fields.is_empty() => FieldSelector::equal("metadata.name", name),
            name if options.fields.exact("metadata.name") == Some(name) => options.fields.clone(),
            _ => {
                let message = "fieldSelector metadata.name doesn't match requested name";
                return Err(ApiError::bad_request(message));
            }
        };
        let has_full_path = !resource.namespaced || !namespace.is_empty();
        let prefix = resource.key(
            namespace,
            fields.exact("metadata.name").filter(|_| has_full_path).unwrap_or_default(),
        );
        let inner = fields
            .fields()
            .filter(|label| !matches!(*label, "metadata.name" | "metadata.namespace"));
        let describe = |label: &str| FieldLabel {
            label: label.into(),
            api_version: resource.api_version.clone(),
            schema_revision: resource.storage.schema_revision,
        };
        let inner_fields = inner.map(describe).map(Arc::new).collect();
        let (resource, labels) = (resource.clone(), options.labels.clone());
        Ok(Self { resource, prefix, labels, fields, inner_fields })
    }

    pub fn is_everything(&self) -> bool {
        self.labels.is_empty() && self.fields.is_empty()
    }

    pub fn includes(&self, entry: &Entry) -> bool {
        let (namespace, name) = (|| name_in_key(&entry.key).0, || name_in_key(&entry.key).1);
        self.labels.matches(|key| entry.item.label(key))
            && self.fields.matches(|label| {
                match self.inner_fields.iter().find(|field| field.label == label) {
                    Some(field) => entry.item.field(&self.resource, field),
                    None if label == "metadata.name" => name().into(),
                    None => namespace().into(),
                }
            })
    }

    /// Up to `limit` of `candidates`, and whether any candidate is left after those.
    fn take<'a>(
        &self,
        mut candidates: impl Iterator<Item = &'a Arc<Entry>>,
        limit: usize,
    ) -> (Vec<Arc<Entry>>, bool) {
        let selected = candidates.by_ref().filter(|entry| self.includes(entry));
        let entries: Vec<_> = selected.take(limit).cloned().collect();
        let has_more = entries.len() == limit && candidates.next().is_some();
        (entries, has_more)
    }

    /// The first `limit` objects after the key `after`, ready to be read.
    async fn select(
        self,
        snapshot: Snapshot<Stored>,
        after: Option<String>,
        limit: usize,
    ) -> Result<(Vec<Arc<Entry>>, bool), ApiError> {
        let (resource, parses) = (self.resource.clone(), !self.inner_fields.is_empty());
        if parses && resource.conversion.is_remote() {
            // The fields are those of the served version.
            let mut all: Vec<_> = snapshot.scan(&self.prefix, after.as_deref()).cloned().collect();
            stored::resolve(&resource, &mut all).await?;
            return Ok(self.take(all.iter(), limit));
        }
        let is_long = parses && snapshot.count(&self.prefix, after.as_deref()) > FEW_OBJECTS;
        let scan = move || Ok(self.take(snapshot.scan(&self.prefix, after.as_deref()), limit));
        let (mut entries, has_more) = compute(is_long, scan).await?;
        stored::resolve(&resource, &mut entries).await?;
        Ok((entries, has_more))
    }
}

impl Registry {
    /// Visits every object of one moment. Unlike a list, this never calls a conversion webhook.
    pub fn for_each_stored<E>(
        &self,
        mut visit: impl FnMut(serde_json::Value) -> Result<(), E>,
    ) -> Result<(), E> {
        let snapshot = self.store.snapshot();
        let catalog = self.catalog();
        // What no client can create, the server makes anew at each start.
        let mut resources =
            catalog.stored().filter(|each| each.is_custom() || each.verbs.contains(&Verb::Create));
        resources.try_for_each(|resource| {
            let mut entries = snapshot.scan(&resource.storage.prefix, None);
            entries.try_for_each(|entry| visit(stored::value(resource, &entry.item)))
        })
    }

    pub async fn list(&self, target: &Target, options: &ListOptions) -> Result<Page, ApiError> {
        let selection = Selection::new(target, options)?;
        let (snapshot, after) = self.starting_point(options).await?;
        let base = target.resource.prefix_in(&target.namespace);
        let after = after.map(|after| base.clone() + &after);
        // Upstream's cache answers version 0, and it doesn't page.
        let limit = options
            .limit
            .filter(|_| options.resource_version != "0" || after.is_some())
            .unwrap_or(usize::MAX);

        let (spans_collection, is_everything) =
            (selection.prefix == base, selection.is_everything());
        let (entries, has_more) = selection.select(snapshot.clone(), after, limit).await?;
        let has_more = has_more && spans_collection;
        let last = entries.last().filter(|_| has_more).map(|entry| &*entry.key);
        if has_more {
            self.store.pin(&snapshot);
        }
        let revision = snapshot.revision();
        Ok(Page {
            continue_token: last.map(|key| {
                Token { revision: Some(revision), after: key[base.len()..].into() }.encode()
            }),
            remaining: last.filter(|_| is_everything).map(|key| snapshot.count(&base, Some(key))),
            resource: target.resource.clone(),
            entries,
            revision,
        })
    }

    /// The snapshot that the options ask for, and the key after which to go on in it.
    async fn starting_point(
        &self,
        options: &ListOptions,
    ) -> Result<(Snapshot<Stored>, Option<String>), ApiError> {
        if options.continue_token.is_empty() {
            let wanted = read_version(&options.resource_version)
                .map_err(|why| ApiError::bad_request(format!("invalid resource version: {why}")))?;
            let exact = wanted != 0 && options.exact.unwrap_or(options.limit.is_some());
            self.reach(wanted).await?;
            let snapshot =
                if exact { self.store.snapshot_at(wanted) } else { Ok(self.store.snapshot()) };
            let expired =
                |_| ApiError::new(410, "The resourceVersion for the provided list is too old.");
            return Ok((snapshot.map_err(expired)?, None));
        }
        let token = Token::decode(&options.continue_token).map_err(|why| {
            ApiError::bad_request(format!(
                "invalid continue token: continue key is not valid: {why}"
            ))
        })?;
        if !matches!(options.resource_version.as_str(), "" | "0") {
            return Err(ApiError::bad_request(
                "specifying resource version is not allowed when using continue",
            ));
        }
        self.reach(token.revision.unwrap_or_default()).await?;
        match self.store.resume(token.revision.unwrap_or(Revision::MAX)) {
            Ok(snapshot) => Ok((snapshot, Some(token.after))),
            Err(_) => Err(ApiError::new(410, EXPIRED_TOKEN)
                .with_continue(Token { revision: None, ..token }.encode())),
        }
    }
}

const EXPIRED_TOKEN: &str = "The provided continue parameter is too old to display a consistent list result. You can start a \
    new list without the continue parameter, or use the continue token in this response to retrieve the remainder of the \
    results. Continuing with the provided token results in an inconsistent list - objects that were created, modified, or \
    deleted between the time the first chunk was returned and now may show up in the list.";
