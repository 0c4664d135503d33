//! Removes the fields that a manager has stopped applying.

use serde_json::{Map, Value};

use super::element::Element;
use super::field_type::{FieldType, Layout};
use super::set::FieldSet;

/// Returns `merged` without the fields of `previous` that nobody owns any more.
///
/// `owned` has the fields of all managers, in the turns in which they are put back. A map or list that
/// nobody owns goes with all that is in it. One that is owned but loses all its parts becomes
/// null, as in Kubernetes, even where validation then refuses that.
pub(super) fn prune(
    r#type: FieldType<'_>,
    merged: &Value,
    previous: FieldSet<'_>,
    owned: [FieldSet<'_>; 2],
) -> Value {
    let previous = with_parents(r#type, previous);
    let everything = with_parents(r#type, r#type.fields_of(merged));
    let missing_from = |value: &Value| {
        let mut missing = everything.clone();
        missing.subtract(&with_parents(r#type, r#type.fields_of(value)));
        missing
    };

    let mut pruned = without(r#type, merged, &previous);
    for owned in owned.into_iter().filter(|owned| !owned.is_empty()) {
        let mut unowned = missing_from(&pruned);
        unowned.subtract(&with_parents(r#type, owned));
        pruned = without(r#type, merged, &unowned);
    }
    // What the manager never applied stays, unless its parent goes.
    without(r#type, merged, &missing_from(&pruned).intersection(&previous))
}

/// Adds the named fields that lead to members. An applied set leaves those out.
fn with_parents<'a>(r#type: FieldType<'_>, mut set: FieldSet<'a>) -> FieldSet<'a> {
    fn add_parents(r#type: FieldType<'_>, set: &mut FieldSet<'_>) {
        for (element, child) in set.children_mut().filter(|(_, child)| child.has_children()) {
            match element {
                Element::Field(name) => {
                    child.member |= r#type.named_field(name).is_some();
                    add_parents(r#type.checked_field(name), child);
                }
                Element::Key(_) => add_parents(r#type.item(), child),
                Element::Value(_) | Element::Index(_) => {}
            }
        }
    }
    add_parents(r#type, &mut set);
    set
}

fn without(r#type: FieldType<'_>, value: &Value, doomed: &FieldSet<'_>) -> Value {
    let remainder = |r#type, value: &Value, doomed: Option<&FieldSet<'_>>| match doomed {
        None => Some(value.clone()),
        Some(doomed) if doomed.member => None,
        Some(doomed) => Some(without(r#type, value, doomed)),
    };
    match (r#type.layout(value), value) {
        (Layout::Fields, Value::Object(fields)) => {
            let mut kept = Map::new();
            for (name, value) in fields {
                let doomed = doomed.child(&Element::Field(name));
                if let Some(value) = remainder(r#type.checked_field(name), value, doomed) {
                    kept.insert(name.clone(), value);
                }
            }
            if kept.is_empty() { Value::Null } else { Value::Object(kept) }
        }
        (Layout::Items, Value::Array(items)) => {
            let kept: Vec<_> = items
                .iter()
                .filter_map(|item| {
                    let doomed = r#type.identify(item).ok().and_then(|key| doomed.child(&key));
                    remainder(r#type.item(), item, doomed)
                })
                .collect();
            if kept.is_empty() { Value::Null } else { Value::Array(kept) }
        }
        (_, Value::Object(_) | Value::Array(_)) => Value::Null,
        _ => value.clone(),
    }
}
