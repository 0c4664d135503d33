//! Lays an applied configuration over the live object.

use std::collections::BTreeMap;
use std::mem;

use serde_json::{Map, Value};

use super::compare::{has_fields, has_items};
use super::field_type::{FieldType, Layout};

/// Merges `applied` into `live`. Null or emptiness does not clear a value that has parts.
pub(super) fn merge(r#type: FieldType<'_>, live: &mut Value, applied: &Value) {
    match r#type.layout(applied) {
        Layout::Fields if has_fields(live) => {
            if let (Value::Object(live), Value::Object(applied)) = (live, applied) {
                merge_fields(r#type, live, applied);
            }
        }
        Layout::Items if has_items(live) => {
            if let (Value::Array(live), Value::Array(applied)) = (live, applied) {
                merge_items(r#type, live, applied);
            }
        }
        _ => *live = applied.clone(),
    }
}

fn merge_fields(
    r#type: FieldType<'_>,
    live: &mut Map<String, Value>,
    applied: &Map<String, Value>,
) {
    for (name, value) in applied {
        match live.get_mut(name) {
            Some(field) => merge(r#type.checked_field(name), field, value),
            None => {
                live.insert(name.clone(), value.clone());
            }
        }
    }
}

fn merge_items(r#type: FieldType<'_>, live: &mut Vec<Value>, applied: &[Value]) {
    let positions: BTreeMap<_, _> = applied
        .iter()
        .enumerate()
        .filter_map(|(position, item)| Some((r#type.identify(item).ok()?, position)))
        .collect();
    let partners: Vec<Option<usize>> =
        live.iter().map(|item| positions.get(&r#type.identify(item).ok()?).copied()).collect();

    // What each applied item is merged into. It replaces duplicates outright.
    let mut bases = vec![None; applied.len()];
    for (item, partner) in live.iter_mut().zip(&partners) {
        if let Some(position) = *partner {
            let base = &mut bases[position];
            *base = Some(if base.is_some() { Value::Null } else { item.take() });
        }
    }
    let shared: Vec<bool> = bases.iter().map(Option::is_some).collect();

    let mut kept = mem::take(live);
    live.extend(interleave(&partners, &shared).into_iter().map(|source| match source {
        Source::Live(position) => kept[position].take(),
        Source::Applied(position) => {
            let mut item = bases[position].take().unwrap_or_default();
            merge(r#type.item(), &mut item, &applied[position]);
            item
        }
    }));
}

/// Where an item of a merged list comes from.
enum Source {
    Live(usize),
    Applied(usize),
}

/// The order of a merged list. Applied items come in their order, and the other live items stay
/// in theirs, each as early as the shared items before it allow.
///
/// `partners` has the position of each live item among the applied ones, and `shared` tells
/// which applied items are live.
fn interleave(partners: &[Option<usize>], shared: &[bool]) -> Vec<Source> {
    let mut order = Vec::with_capacity(partners.len() + shared.len());
    let mut awaited = (0..shared.len()).filter(|&position| shared[position]).peekable();
    let (mut live, mut applied) = (0, 0);
    while live < partners.len() || applied < shared.len() {
        match partners.get(live) {
            Some(None) => {
                order.push(Source::Live(live));
                live += 1;
                continue;
            }
            // A shared item that is out of turn takes its place from the applied list.
            Some(Some(partner)) if awaited.peek().is_some_and(|next| next != partner) => {
                live += 1;
                continue;
            }
            Some(Some(partner)) if *partner <= applied => live += 1,
            Some(Some(_)) | None => {}
        }
        if applied < shared.len() {
            order.push(Source::Applied(applied));
            awaited.next_if_eq(&applied);
            applied += 1;
        }
    }
    order
}
