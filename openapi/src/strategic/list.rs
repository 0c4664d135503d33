//! Merges the items of a list.

use std::collections::{HashMap, HashSet};
use std::mem;

use apimachinery::go;
use serde_json::{Map, Value};

use super::PatchError;
use super::error::type_name;
use super::map::{self, DIRECTIVE, has_strategy, literal};
use super::order::{Identity, Ranks, arrange};
use crate::schema::Schema;

pub(super) fn items(list: &Value) -> Result<&[Value], PatchError> {
    list.as_array().map(Vec::as_slice).ok_or_else(|| PatchError::expected(go::SLICE_TYPE, list))
}

/// Merges `patch` into `list` if the schema asks for that, and otherwise replaces the list.
///
/// Returns the identities of the new items that took the places of deleted ones.
pub(super) fn merge(
    schema: Option<&Schema>,
    list: &mut Vec<Value>,
    patch: &[Value],
) -> Result<Vec<Value>, PatchError> {
    if !has_strategy(schema, "merge") {
        *list = patch.to_vec();
        return Ok(Vec::new());
    }
    match sample(list, patch)? {
        Some(Value::Object(_)) => return merge_maps(schema, list, patch),
        Some(_) => merge_scalars(Identity::of_items(schema), list, patch)?,
        None => {}
    }
    Ok(Vec::new())
}

/// Carries out `$deleteFromPrimitiveList`.
pub(super) fn delete(
    schema: Option<&Schema>,
    list: &mut Vec<Value>,
    unwanted: &[Value],
) -> Result<(), PatchError> {
    // Among maps, Kubernetes takes the directive for an ordinary patch.
    if sample(list, unwanted)?.is_some_and(Value::is_object) {
        return merge_maps(schema, list, unwanted).map(drop);
    }
    let unwanted: HashSet<_> = unwanted.iter().collect();
    list.retain(|item| !unwanted.contains(item));
    Ok(())
}

/// Carries out `$setElementOrder` for the list `name` of `object`, and its `patch` if it has one.
pub(super) fn merge_in_order(
    schema: Option<&Schema>,
    object: &mut Map<String, Value>,
    name: &str,
    patch: Option<&Value>,
    order: &[Value],
) -> Result<(), PatchError> {
    let live = object.get(name).map(items).transpose()?;
    let patch = patch.map(items).transpose()?;
    if schema.is_none() {
        let name = go::quote(name);
        return Err(PatchError::Failed(format!(
            "unable to find api field for the json field {name}"
        )));
    }
    let identity = Identity::of_items(schema);
    identity.check_order(patch.unwrap_or_default(), order)?;

    let mut list = live.unwrap_or_default().to_vec();
    let mut replacements = Vec::new();
    match (live, patch) {
        (None, None) => return Ok(()),
        (None, Some(patch)) => list.extend(patch.iter().filter_map(literal)),
        (Some(_), Some(patch)) => replacements = merge(schema, &mut list, patch)?,
        (Some(_), None) => {}
    }
    let live = live.unwrap_or_default();
    let Some(sample) = sample(live, patch.unwrap_or_default())? else {
        return Err(PatchError::Failed("no elements in any of the given slices".to_owned()));
    };
    if let (true, Identity::Itself, Some(item)) = (sample.is_object(), identity, list.first()) {
        return Err(PatchError::no_merge_key(item, ""));
    }

    // Kubernetes merges in place, so items that took the places of deleted ones rank as live.
    let mut live_ranks = identity.rank(live)?;
    for (rank, replacement) in (live.len()..).zip(&replacements) {
        live_ranks.insert(replacement, rank);
    }
    let list = arrange(identity, list, &identity.rank(order)?, &live_ranks)?;
    object.insert(name.to_owned(), Value::Array(list));
    Ok(())
}

/// The first item of the two lists, after checking that all the others are of its type.
fn sample<'a>(list: &'a [Value], patch: &'a [Value]) -> Result<Option<&'a Value>, PatchError> {
    let mut items = list.iter().chain(patch);
    let Some(first) = items.next() else { return Ok(None) };
    if first.is_array() {
        return Err(PatchError::ListOfLists);
    }
    if items.any(|item| type_name(item) != type_name(first)) {
        let lists = go::format_value(&Value::from(vec![list.to_vec(), patch.to_vec()]));
        return Err(PatchError::Failed(format!("list element types are not identical: {lists}")));
    }
    Ok(Some(first))
}

fn merge_scalars(
    identity: Identity<'_>,
    list: &mut Vec<Value>,
    patch: &[Value],
) -> Result<(), PatchError> {
    let live = mem::take(list);
    let mut seen = HashSet::new();
    let distinct = live.iter().chain(patch).filter(|item| seen.insert(*item)).cloned().collect();
    *list = arrange(identity, distinct, &identity.rank(patch)?, &identity.rank(&live)?)?;
    Ok(())
}

fn merge_maps(
    schema: Option<&Schema>,
    list: &mut Vec<Value>,
    patch: &[Value],
) -> Result<Vec<Value>, PatchError> {
    let identity = Identity::of_items(schema);
    if identity == Identity::Itself {
        return Err(PatchError::Failed("cannot merge lists without merge key".to_owned()));
    }
    let ItemPatch { changed, deleted, replace } = ItemPatch::read(identity, patch)?;
    if replace {
        *list = changed.into_iter().cloned().collect();
        return identity.rank(list.iter()).map(|_| Vec::new());
    }

    let length = list.len();
    list.retain(|item| !identity.of(item).is_ok_and(|id| deleted.contains(id)));
    let vacancies = length - list.len();
    let live: Vec<Value> =
        list.iter().map(|item| identity.of(item).cloned()).collect::<Result<_, _>>()?;
    let live_ranks: Ranks<'_> = Identity::Itself.rank(&live)?;

    let item_schema = schema.and_then(|schema| schema.items.as_deref());
    let mut positions: HashMap<&Value, usize> = live_ranks.clone();
    let mut added = Vec::new();
    for &item in &changed {
        let id = identity.of(item)?;
        let position = *positions.entry(id).or_insert(list.len());
        match (list.get_mut(position), item) {
            (Some(Value::Object(fields)), Value::Object(patch)) => {
                map::merge(item_schema, fields, patch)?;
            }
            _ => {
                list.push(item.clone());
                added.push(id);
            }
        }
    }
    *list = arrange(identity, mem::take(list), &identity.rank(changed)?, &live_ranks)?;
    Ok(added.into_iter().take(vacancies).cloned().collect())
}

/// The patch of a list of maps, sorted by directive.
#[derive(Default)]
struct ItemPatch<'a> {
    changed: Vec<&'a Value>,
    deleted: HashSet<&'a Value>,
    replace: bool,
}

impl<'a> ItemPatch<'a> {
    fn read(identity: Identity<'_>, patch: &'a [Value]) -> Result<Self, PatchError> {
        let mut sorted = Self::default();
        for item in patch {
            let Some(directive) = item.get(DIRECTIVE) else {
                sorted.changed.push(item);
                continue;
            };
            match directive.as_str() {
                Some("delete") => drop(sorted.deleted.insert(identity.of(item)?)),
                Some("replace") => sorted.replace = true,
                Some("merge") => {
                    let message = "merging lists cannot yet be specified in the patch";
                    return Err(PatchError::Failed(message.to_owned()));
                }
                _ => return Err(PatchError::unknown_directive(directive, item)),
            }
        }
        Ok(sorted)
    }
}
