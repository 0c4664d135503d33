//! Changes through a view. Each leaves the object normalized.

use std::marker::PhantomData;

use apimachinery::Quantity;
use apimachinery::go::time::{self, Precision};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use chrono::{DateTime, Utc};
use serde_json::{Map, Value};

use super::read::{Cursor, Struct, View, is_zero};
use crate::builtin::rows::{Field, Ty};

/// The twin of a struct's view, whose methods lead to what can be changed.
pub trait StructMut<'m>: Sized {
    /// The view that reads it.
    type View: Struct<'m>;

    /// Opens a normalized value of this type.
    fn of(value: &'m mut Value) -> Self;

    /// The value.
    fn json(&self) -> &Value;

    /// The value, such as to open it as another struct with such fields.
    fn json_mut(&mut self) -> &mut Value;

    /// Reads it. Paths start here.
    fn view(&self) -> <Self::View as View<'m>>::At<'_> {
        View::wrap(Cursor::root(self.json(), Ty(Self::View::ID)))
    }

    /// Replaces all of it.
    fn set<'v>(&mut self, value: impl IntoJson<'v>) {
        *self.json_mut() = Ty(Self::View::ID).normalized(value.into_json());
    }

    /// Unsets every field.
    fn clear(&mut self) {
        self.set(Value::Null);
    }
}

/// A field that can be changed, and that reads as the view `T`.
pub struct Slot<'m, T> {
    place: Place<'m>,
    view: PhantomData<T>,
}

impl<'m, T: View<'m>> Slot<'m, T> {
    /// Reads it.
    pub fn view(self) -> T {
        let Place { object, field } = self.place;
        let value = object.get(field.name.text()).unwrap_or(&Value::Null);
        T::wrap(Cursor { is_pointer: field.is_pointer(), ..Cursor::root(value, field.ty) })
    }

    /// Sets it. The view of something absent unsets it.
    pub fn set<'v>(self, value: impl IntoJson<'v>) {
        self.place.set(value.into_json());
    }

    /// Sets it if it is a nil pointer, or a value that is zero or empty.
    pub fn set_default<'v>(self, value: impl IntoJson<'v>) {
        if self.place.is_unset() {
            self.set(value);
        }
    }

    /// Makes it nil, or zero.
    pub fn clear(self) {
        self.place.set(Value::Null);
    }

    pub(super) fn ty(&self) -> Ty {
        self.place.field.ty
    }

    pub(super) fn present(self) -> Option<&'m mut Value> {
        self.place.object.get_mut(self.place.field.name.text()).filter(|value| !value.is_null())
    }

    pub(super) fn or_insert(self, empty: Value) -> &'m mut Value {
        self.place.or_insert(empty)
    }

    /// Makes a change that may leave the value empty, and Go would then not write it.
    pub(super) fn edit(self, edit: impl FnOnce(&mut Value)) {
        let Place { object, field } = self.place;
        if let Some(value) = object.get_mut(field.name.text()) {
            edit(value);
            if !field.is_written(value) {
                Place { object, field }.set(Value::Null);
            }
        }
    }
}

/// A field in an object.
pub struct Place<'m> {
    object: &'m mut Map<String, Value>,
    field: &'static Field,
}

impl<'m> Place<'m> {
    fn new(object: &'m mut Value, position: u16) -> Self {
        if !object.is_object() {
            *object = Map::new().into();
        }
        let object = object.as_object_mut().expect("it was just made an object");
        Self { object, field: Field::at(position) }
    }

    fn is_unset(&self) -> bool {
        let value = self.object.get(self.field.name.text()).unwrap_or(&Value::Null);
        value.is_null() || !self.field.is_pointer() && is_zero(value, self.field.ty)
    }

    fn set(self, value: Value) {
        let Self { object, field } = self;
        let value = if value.is_null() { field.unset() } else { field.ty.normalized(value) };
        if field.is_written(&value) || field.is_always_written() {
            object.insert(field.name.text().to_owned(), value);
        } else {
            object.remove(field.name.text());
        }
    }

    fn or_insert(self, empty: Value) -> &'m mut Value {
        let value = self.object.entry(self.field.name.text()).or_insert(Value::Null);
        if value.is_null() {
            *value = self.field.ty.normalized(empty);
        }
        value
    }
}

/// What the method of a twin gives: the twin of a struct, or else a slot.
pub trait Opened<'m> {
    fn open(place: Place<'m>) -> Self;
}

impl<'m, M: StructMut<'m>> Opened<'m> for M {
    fn open(place: Place<'m>) -> Self {
        M::of(place.or_insert(Value::Null))
    }
}

impl<'m, T> Opened<'m> for Slot<'m, T> {
    fn open(place: Place<'m>) -> Self {
        Self { place, view: PhantomData }
    }
}

pub(super) fn field<'m, O: Opened<'m>>(object: &'m mut Value, position: u16) -> O {
    O::open(Place::new(object, position))
}

/// What a field can be set to: a plain value, a list of them, JSON, or what a view shows.
pub trait IntoJson<'v> {
    /// The value, not yet normalized.
    fn into_json(self) -> Value;
}

impl<'v, V: View<'v>> IntoJson<'v> for V {
    fn into_json(self) -> Value {
        self.json().clone()
    }
}

macro_rules! into_json {
    ($($plain:ty => $convert:expr,)*) => {$(
        impl IntoJson<'_> for $plain {
            fn into_json(self) -> Value {
                let convert: fn(Self) -> Value = $convert;
                convert(self)
            }
        }
    )*};
}

into_json! {
    Value => Value::from,
    bool => Value::from,
    i32 => Value::from,
    i64 => Value::from,
    &str => Value::from,
    String => Value::from,
    &[u8] => |bytes| STANDARD.encode(bytes).into(),
    Quantity => |amount| amount.to_string().into(),
    DateTime<Utc> => |instant| time::format(instant, Precision::Micros).into(),
}

impl<'v, T: IntoJson<'v>> IntoJson<'v> for Option<T> {
    fn into_json(self) -> Value {
        self.map_or(Value::Null, T::into_json)
    }
}

impl<'v, T: IntoJson<'v>> IntoJson<'v> for Vec<T> {
    fn into_json(self) -> Value {
        self.into_iter().map(T::into_json).collect()
    }
}

impl<'v, T: IntoJson<'v>, const N: usize> IntoJson<'v> for [T; N] {
    fn into_json(self) -> Value {
        Vec::from(self).into_json()
    }
}
