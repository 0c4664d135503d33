//! Lists: selecting and paging over a snapshot.

use std::borrow::Cow;
use std::cell::LazyCell;
use std::sync::Arc;

use apimachinery::ApiError;
use apimachinery::options::ListOptions;
use apimachinery::selector::{FieldSelector, LabelSelector};
use storage::{Revision, Snapshot};

use super::paging::Token;
use super::{Entry, Registry, Stored, Target, name_in_key, read_version, stored};
use crate::catalog::Resource;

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
        Ok(Self { resource: resource.clone(), prefix, labels: options.labels.clone(), fields })
    }

    fn is_everything(&self) -> bool {
        self.labels.is_empty() && self.fields.is_empty()
    }

    pub fn includes(&self, entry: &Entry) -> bool {
        let object = LazyCell::new(|| stored::value(&self.resource, &entry.item));
        self.labels.matches(|key| entry.item.label(key))
            && self.fields.matches(|label| match label {
                "metadata.namespace" => name_in_key(&entry.key).0.into(),
                "metadata.name" => name_in_key(&entry.key).1.into(),
                _ => self.resource.strategy().field_value(&object, label),
            })
    }
}

impl Registry {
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

        let mut candidates = snapshot.scan(&selection.prefix, after.as_deref());
        let entries: Vec<_> = candidates
            .by_ref()
            .filter(|entry| selection.includes(entry))
            .take(limit)
            .cloned()
            .collect();
        let has_more =
            entries.len() == limit && selection.prefix == base && candidates.next().is_some();
        let last = entries.last().filter(|_| has_more).map(|entry| &*entry.key);
        if has_more {
            self.store.pin(&snapshot);
        }
        let revision = snapshot.revision();
        Ok(Page {
            continue_token: last.map(|key| {
                Token { revision: Some(revision), after: key[base.len()..].into() }.encode()
            }),
            remaining: last
                .filter(|_| selection.is_everything())
                .map(|key| snapshot.count(&base, Some(key))),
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
