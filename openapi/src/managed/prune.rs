//! Removes the fields that a manager has stopped applying.

use serde_json::{Map, Value};

use super::element::Element;
use super::entries::Entry;
use super::field_type::{FieldType, Layout};
use super::set::FieldSet;
use super::versions::Lens;

/// Returns `merged` without the fields of `previous` that nobody owns any more, in the version
/// that `previous` was applied in.
///
/// `owned` has the fields of all managers, by version, in the turns in which they are put back. A map or
/// list that nobody owns goes with all that is in it. One that is owned but loses all its parts becomes
/// null, as in Kubernetes, even where validation then refuses that.
pub(super) fn prune(
    lens: Lens<'_>,
    merged: &Value,
    previous: Entry<'_>,
    owned: Vec<(&str, FieldSet<'_>)>,
) -> Result<Value, String> {
    let home = previous.api_version;
    let (r#type, merged) = (lens.type_in(home), lens.show(merged, home)?);
    let previous = with_parents(r#type, previous.fields);
    let everything = all_fields(r#type, merged);

    let mut pruned = without(r#type, merged, &previous);
    for (version, owned) in owned.into_iter().filter(|(_, owned)| !owned.is_empty()) {
        let (r#type, whole) = (lens.type_in(version), lens.show(merged, version)?);
        let is_same = std::ptr::eq(whole, merged);
        let mut unowned = if is_same { everything.clone() } else { all_fields(r#type, whole) };
        unowned.subtract(&all_fields(r#type, lens.show(&pruned, version)?));
        unowned.subtract(&with_parents(r#type, owned));
        pruned = without(r#type, whole, &unowned);
    }
    // What the manager never applied stays, unless its parent goes.
    let mut missing = everything;
    missing.subtract(&all_fields(r#type, lens.show(&pruned, home)?));
    Ok(without(r#type, merged, &missing.intersection(&previous)))
}

fn all_fields<'a>(r#type: FieldType<'a>, value: &'a Value) -> FieldSet<'a> {
    with_parents(r#type, r#type.fields_of(value))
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
