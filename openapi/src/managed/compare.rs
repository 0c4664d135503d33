//! The fields in which two versions of an object differ.

use serde_json::Value;

use super::element::Element;
use super::field_type::{FieldType, Layout};
use super::set::FieldSet;
use super::value::equal;

#[derive(Clone, Default)]
pub(super) struct Changes<'a> {
    /// Fields that are new or have a new value.
    pub(super) written: FieldSet<'a>,
    pub(super) removed: FieldSet<'a>,
}

impl<'a> Changes<'a> {
    pub(super) fn between(r#type: FieldType<'a>, old: &'a Value, new: &'a Value) -> Self {
        let mut changes = compare(r#type, Some(old), Some(new));
        // Nobody owns an object as a whole.
        changes.written.member = false;
        changes
    }

    /// Leaves out `paths` and everything below them.
    pub(super) fn ignoring(mut self, paths: &[&[&'a str]]) -> Self {
        for path in paths {
            self.written.remove_tree(path);
            self.removed.remove_tree(path);
        }
        self
    }

    fn insert(&mut self, element: Element<'a>, child: Self) {
        if !child.removed.is_empty() {
            self.removed.insert(element.clone(), child.removed);
        }
        self.written.insert(element, child.written);
    }

    fn compare_fields(&mut self, r#type: FieldType<'a>, old: Side<'a>, new: Side<'a>) {
        let [old, new] = [old, new].map(|side| side.and_then(Value::as_object));
        for (name, value) in new.into_iter().flatten() {
            let before = old.and_then(|old| old.get(name));
            let changes = compare(r#type.checked_field(name), before, Some(value));
            self.insert(Element::Field(name), changes);
        }
        for (name, value) in old.into_iter().flatten() {
            if !new.is_some_and(|new| new.contains_key(name)) {
                let changes = compare(r#type.checked_field(name), Some(value), None);
                self.insert(Element::Field(name), changes);
            }
        }
    }

    fn compare_items(&mut self, r#type: FieldType<'a>, old: Side<'a>, new: Side<'a>) {
        let mut old = r#type.group(old);
        for (element, after) in r#type.group(new) {
            let before = old.remove(&element).unwrap_or_default();
            self.insert(element, compare_groups(r#type.item(), &before, &after));
        }
        for (element, before) in old {
            self.insert(element, compare_groups(r#type.item(), &before, &[]));
        }
    }
}

/// A value, or its absence, on one side of a comparison.
type Side<'a> = Option<&'a Value>;

fn compare<'a>(r#type: FieldType<'a>, old: Side<'a>, new: Side<'a>) -> Changes<'a> {
    let mut changes = Changes::default();
    let either = |test: fn(&Value) -> bool| old.is_some_and(test) || new.is_some_and(test);
    // Where the type is deduced, the two sides may be laid out differently, and both count.
    let new_layout = new.map(|value| r#type.layout(value));
    let old_layout = old.map(|value| r#type.layout(value)).filter(|l| Some(*l) != new_layout);
    let mut as_a_whole = false;
    for layout in old_layout.into_iter().chain(new_layout) {
        match layout {
            Layout::Fields if either(has_fields) => changes.compare_fields(r#type, old, new),
            Layout::Items if either(has_items) => changes.compare_items(r#type, old, new),
            _ => as_a_whole = true,
        }
    }
    match (old, new) {
        (Some(old), Some(new)) => changes.written.member = as_a_whole && !equal(old, new),
        _ => {
            changes.written.member = new.is_some();
            changes.removed.member = old.is_some();
        }
    }
    changes
}

/// Compares the items that have one identity. Duplicates count as one field without parts.
fn compare_groups<'a>(r#type: FieldType<'a>, old: &[&'a Value], new: &[&'a Value]) -> Changes<'a> {
    let single = |items: &[&'a Value]| if let [only] = items { Some(*only) } else { None };
    let mut changes = compare(r#type, single(old), single(new));
    match (old.len() > 1, new.len() > 1) {
        (true, true) => {
            changes.written.member =
                old.len() != new.len() || old.iter().zip(new).any(|(l, r)| !equal(l, r));
        }
        (true, false) => changes.removed.member = true,
        (false, true) => changes.written.member = true,
        (false, false) => {}
    }
    changes
}

pub(super) fn has_fields(value: &Value) -> bool {
    value.as_object().is_some_and(|fields| !fields.is_empty())
}

pub(super) fn has_items(value: &Value) -> bool {
    value.as_array().is_some_and(|items| !items.is_empty())
}
