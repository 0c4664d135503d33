//! Views of pointers, lists and maps, and the changes that each allows.

use std::iter::Enumerate;
use std::marker::PhantomData;
use std::{option, slice};

use apimachinery::field::FieldError;
use serde_json::{Map, Value};

use super::read::{Cursor, View};
use super::scalars::{Scalar, Text};
use super::write::{IntoJson, Slot, StructMut};

macro_rules! collections {
    ($($(#[$doc:meta])* $name:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy)]
        pub struct $name<'a, T>(Cursor<'a>, PhantomData<T>);

        impl<'a, T: View<'a>> View<'a> for $name<'a, T> {
            type At<'b> = $name<'b, T::At<'b>>;
            type Mut<'m> = Slot<'m, Self::At<'m>>;

            fn wrap(cursor: Cursor<'a>) -> Self {
                Self(cursor, PhantomData)
            }

            fn cursor(self) -> Cursor<'a> {
                self.0
            }
        }
    )*};
}

collections! {
    /// A Go pointer. Unlike an `Option`, it has a path even if it is nil.
    Opt;
    /// A list, which is empty if it is absent.
    List;
    /// A map with strings for keys, which is empty if it is absent.
    Dict;
}

impl<'a, T: View<'a>> Opt<'a, T> {
    /// What it points at.
    pub fn get(self) -> Option<T> {
        self.is_some().then(|| self.or_zero())
    }

    /// What it points at, or else the zero value, in which every field is absent.
    pub fn or_zero(self) -> T {
        T::wrap(Cursor { is_pointer: false, ..self.0 })
    }

    /// Whether it is set.
    pub fn is_some(self) -> bool {
        !self.is_none()
    }

    /// Whether it is nil.
    pub fn is_none(self) -> bool {
        self.0.value.is_null()
    }
}

impl<'a, T: Scalar<'a>> Opt<'a, T> {
    /// The plain value that it points at.
    pub fn value(self) -> Option<T::Plain> {
        self.get().map(T::value)
    }
}

impl<'a, T: View<'a>> IntoIterator for Opt<'a, T> {
    type Item = T;
    type IntoIter = option::IntoIter<T>;

    fn into_iter(self) -> Self::IntoIter {
        self.get().into_iter()
    }
}

impl<'a, T: View<'a>> List<'a, T> {
    fn items(self) -> &'a [Value] {
        self.0.value.as_array().map_or(&[], Vec::as_slice)
    }

    /// Its items, each with its index in its path.
    pub fn iter(self) -> Items<'a, T> {
        Items { list: self, rest: self.items().iter().enumerate() }
    }

    /// The item at `index`.
    pub fn get(self, index: usize) -> Option<T> {
        self.iter().nth(index)
    }

    /// How many items it has.
    pub fn len(self) -> usize {
        self.items().len()
    }

    /// Whether it has no items.
    pub fn is_empty(self) -> bool {
        self.items().is_empty()
    }

    /// The fault, if it has no items.
    pub fn non_empty(self, detail: &str) -> Option<FieldError> {
        self.is_empty().then(|| self.required(detail))
    }

    /// The fault, if it has more than `max` items.
    pub fn at_most(self, max: usize) -> Option<FieldError> {
        (self.len() > max).then(|| FieldError::too_many(self.trail(), self.len(), max))
    }

    fn item(self, (index, value): (usize, &'a Value)) -> T {
        T::wrap(self.0.member(value, self.0.trail.index(index)))
    }
}

impl<'a, T: Scalar<'a>> List<'a, T> {
    /// The plain values of its items.
    pub fn values(self) -> impl Iterator<Item = T::Plain> + Clone {
        self.iter().map(T::value)
    }
}

impl<'a> List<'a, Text<'a>> {
    /// Whether `text` is one of its items.
    pub fn contains(self, text: &str) -> bool {
        self.items().iter().any(|item| item == text)
    }
}

impl<'a, T: View<'a>> IntoIterator for List<'a, T> {
    type Item = T;
    type IntoIter = Items<'a, T>;

    fn into_iter(self) -> Items<'a, T> {
        self.iter()
    }
}

/// The items of a list.
#[derive(Clone)]
pub struct Items<'a, T> {
    list: List<'a, T>,
    rest: Enumerate<slice::Iter<'a, Value>>,
}

impl<'a, T: View<'a>> Iterator for Items<'a, T> {
    type Item = T;

    fn next(&mut self) -> Option<T> {
        self.nth(0)
    }

    fn nth(&mut self, n: usize) -> Option<T> {
        self.rest.nth(n).map(|item| self.list.item(item))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.rest.size_hint()
    }
}

impl<'a, T: View<'a>> DoubleEndedIterator for Items<'a, T> {
    fn next_back(&mut self) -> Option<T> {
        self.rest.next_back().map(|item| self.list.item(item))
    }
}

impl<'a, T: View<'a>> ExactSizeIterator for Items<'a, T> {}

impl<'a, T: View<'a>> Dict<'a, T> {
    /// Its keys and values, in the order of the keys. Each value has its key in its path.
    pub fn iter(self) -> impl Iterator<Item = (&'a str, T)> {
        let mut entries: Vec<_> = self.0.value.as_object().into_iter().flatten().collect();
        entries.sort_unstable_by_key(|(key, _)| *key);
        entries.into_iter().map(move |(key, value)| {
            (key.as_str(), T::wrap(self.0.member(value, self.0.trail.key(key))))
        })
    }

    /// Its keys, in order.
    pub fn keys(self) -> impl Iterator<Item = &'a str> {
        self.iter().map(|(key, _)| key)
    }

    /// The value under `key`.
    pub fn get(self, key: &str) -> Option<T> {
        let (key, value) = self.0.value.as_object()?.get_key_value(key)?;
        Some(T::wrap(self.0.member(value, self.0.trail.key(key))))
    }

    /// The place of `key`, which has a path even if nothing is there.
    pub fn entry(self, key: &'a str) -> Opt<'a, T> {
        let cursor = self.0.member(&self.0.value[key], self.0.trail.key(key));
        Opt::wrap(Cursor { is_pointer: true, ..cursor })
    }

    /// Whether it has `key`.
    pub fn contains_key(self, key: &str) -> bool {
        self.0.value.get(key).is_some()
    }

    /// How many entries it has.
    pub fn len(self) -> usize {
        self.0.value.as_object().map_or(0, Map::len)
    }

    /// Whether it has no entries.
    pub fn is_empty(self) -> bool {
        self.len() == 0
    }
}

impl<'m, T: View<'m, Mut<'m>: StructMut<'m>>> Slot<'m, Opt<'m, T>> {
    /// The struct that it points at.
    pub fn get_mut(self) -> Option<T::Mut<'m>> {
        self.present().map(StructMut::of)
    }

    /// The struct that it points at, which is a new one if it was nil.
    pub fn get_or_insert(self) -> T::Mut<'m> {
        StructMut::of(self.or_insert(Value::Null))
    }
}

impl<'m, T: View<'m>> Slot<'m, List<'m, T>> {
    /// Adds an item at the end.
    pub fn push<'v>(self, item: impl IntoJson<'v>) {
        self.append(item.into_json());
    }

    /// Drops the items that `keep` refuses.
    pub fn retain(self, mut keep: impl FnMut(T::At<'_>) -> bool) {
        let ty = self.ty().member();
        self.edit(|list| {
            if let Value::Array(items) = list {
                items.retain(|item| keep(View::wrap(Cursor::root(item, ty))));
            }
        });
    }

    fn append(self, item: Value) -> &'m mut Value {
        let item = self.ty().member().normalized(item);
        match self.or_insert(Value::Array(Vec::new())) {
            Value::Array(items) => items.push_mut(item),
            other => other,
        }
    }
}

impl<'m, T: View<'m, Mut<'m>: StructMut<'m>>> Slot<'m, List<'m, T>> {
    /// Its items.
    pub fn iter_mut(self) -> impl Iterator<Item = T::Mut<'m>> {
        self.present().and_then(Value::as_array_mut).into_iter().flatten().map(StructMut::of)
    }

    /// Adds an item with no field set, to be filled in.
    pub fn push_new(self) -> T::Mut<'m> {
        StructMut::of(self.append(Value::Null))
    }
}

impl<'m, T: View<'m>> Slot<'m, Dict<'m, T>> {
    /// Sets the value under `key`.
    pub fn insert<'v>(self, key: &str, value: impl IntoJson<'v>) {
        let value = self.ty().member().normalized(value.into_json());
        self.edit_entries(|entries| drop(entries.insert(key.to_owned(), value)));
    }

    /// Sets the value under `key`, unless there is one.
    pub fn insert_default<'v>(self, key: &str, value: impl IntoJson<'v>) {
        let value = self.ty().member().normalized(value.into_json());
        self.edit_entries(|entries| _ = entries.entry(key).or_insert(value));
    }

    /// Drops the entry under `key`.
    pub fn remove(self, key: &str) {
        self.retain(|each, _| each != key);
    }

    /// Drops the entries that `keep` refuses.
    pub fn retain(self, mut keep: impl FnMut(&str, T::At<'_>) -> bool) {
        let ty = self.ty().member();
        self.edit(|map| {
            if let Value::Object(entries) = map {
                entries.retain(|key, value| keep(key, View::wrap(Cursor::root(value, ty))));
            }
        });
    }

    /// Replaces each value for which `change` gives another.
    pub fn update<'v, V: IntoJson<'v>>(self, mut change: impl FnMut(T::At<'_>) -> Option<V>) {
        let ty = self.ty().member();
        for (_, value) in self.present().and_then(Value::as_object_mut).into_iter().flatten() {
            if let Some(new) = change(View::wrap(Cursor::root(value, ty))) {
                *value = ty.normalized(new.into_json());
            }
        }
    }

    fn edit_entries(self, edit: impl FnOnce(&mut Map<String, Value>)) {
        if let Value::Object(entries) = self.or_insert(Value::Object(Map::new())) {
            edit(entries);
        }
    }
}

impl<'m, T: View<'m, Mut<'m>: StructMut<'m>>> Slot<'m, Dict<'m, T>> {
    /// Its values, in any order.
    pub fn values_mut(self) -> impl Iterator<Item = T::Mut<'m>> {
        let entries = self.present().and_then(Value::as_object_mut).into_iter().flatten();
        entries.map(|(_, value)| StructMut::of(value))
    }
}
