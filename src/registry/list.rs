//! Lists: selecting and paging over a snapshot.

use std::sync::Arc;

use apimachinery::options::ListOptions;
use apimachinery::{ApiError, Verb};
use storage::{Revision, Snapshot};

use super::paging::Token;
use super::selection::Selection;
use super::{Entry, Registry, Served, Stored, read_version, stored};
use crate::catalog::{Resource, Target};

/// One page of a list.
pub struct Page {
    pub resource: Arc<Resource>,
    pub entries: Vec<Arc<Entry>>,
    pub revision: Revision,
    pub continue_token: Option<String>,
    pub remaining: Option<usize>,
}

impl Page {
    pub fn object(&self, index: usize) -> Served<'_> {
        Served::new(&self.resource, &self.entries[index].item)
    }

    pub fn objects(&self) -> impl Iterator<Item = Served<'_>> {
        (0..self.entries.len()).map(|index| self.object(index))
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
        let entries = selection.select(snapshot.clone(), after, limit).await?;
        // As upstream, a full page gets a token if any object is left, selected or not.
        let last = entries.last().filter(|_| spans_collection && entries.len() == limit);
        let rest = last.map(|entry| (&*entry.key, snapshot.count(&base, Some(&entry.key))));
        let rest = rest.filter(|(_, count)| *count > 0);
        if rest.is_some() {
            self.store.pin(&snapshot);
        }
        let revision = snapshot.revision();
        Ok(Page {
            continue_token: rest.map(|(key, _)| {
                Token { revision: Some(revision), after: key[base.len()..].into() }.encode()
            }),
            remaining: rest.filter(|_| is_everything).map(|(_, count)| count),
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
