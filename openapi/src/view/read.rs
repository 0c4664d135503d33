//! What every view can do.

use apimachinery::field::{ErrorKind, FieldError};
use serde_json::Value;

use super::echo;
use super::trail::Trail;
use crate::builtin::normalize::is_empty;
use crate::builtin::rows::{BuiltinType, Field, Form, StructId, Ty};

/// The inside of a view: a value, which is null if it is absent, with its type and its path.
#[derive(Clone, Copy)]
pub struct Cursor<'a> {
    pub(super) value: &'a Value,
    pub(super) ty: Ty,
    pub(super) is_pointer: bool,
    pub(super) trail: Trail<'a>,
}

impl<'a> Cursor<'a> {
    pub(super) fn root(value: &'a Value, ty: Ty) -> Self {
        Self { value, ty, is_pointer: false, trail: Trail::default() }
    }

    pub(super) fn field<V: View<'a>>(mut self, position: u16) -> V {
        self.enter(position);
        V::wrap(self)
    }

    /// In place, since a cursor is large and a Pod's validation takes hundreds of steps.
    fn enter(&mut self, position: u16) {
        let field = Field::at(position);
        self.value = &self.value[field.name.text()];
        (self.ty, self.is_pointer) = (field.ty, field.is_pointer());
        self.trail.enter(position);
    }

    /// An item of this list, or an entry of this map.
    pub(super) fn member(self, value: &'a Value, trail: Trail<'a>) -> Self {
        Self { value, ty: self.ty.member(), is_pointer: false, trail }
    }

    fn fault(self, kind: ErrorKind, detail: String) -> FieldError {
        FieldError::new(kind, self.trail, detail).with_rendered(self.echo())
    }

    fn echo(self) -> String {
        echo::render(self.value, self.ty, self.is_pointer)
    }
}

/// A typed look at a part of an object. The methods that return a `FieldError` report a fault at
/// its path, with its value where the message shows one.
pub trait View<'a>: Copy {
    /// The same view of something that is borrowed for `'b`.
    type At<'b>: View<'b>;
    /// What changes a field of this type.
    type Mut<'m>;

    #[doc(hidden)]
    fn wrap(cursor: Cursor<'a>) -> Self;
    #[doc(hidden)]
    fn cursor(self) -> Cursor<'a>;

    /// The value, which is null if it is absent.
    fn json(self) -> &'a Value {
        self.cursor().value
    }

    /// Where it is in its object.
    fn trail(self) -> Trail<'a> {
        self.cursor().trail
    }

    /// The same value under another path, where upstream reports one that isn't the true one.
    fn at(self, path: impl Into<Trail<'a>>) -> Self {
        Self::wrap(Cursor { trail: path.into(), ..self.cursor() })
    }

    /// Whether Go holds a nil pointer here, or a zero value.
    fn is_unset(self) -> bool {
        let Cursor { value, ty, is_pointer, .. } = self.cursor();
        if is_pointer { value.is_null() } else { is_zero(value, ty) }
    }

    /// Whether two values are semantically equal: quantities by amount, and empty like absent.
    fn same_as<'b>(self, other: impl View<'b>) -> bool {
        let (this, other) = (self.cursor(), other.json());
        let both_or_neither = !this.is_pointer || this.value.is_null() == other.is_null();
        both_or_neither && is_same(this.value, other, this.ty)
    }

    /// The value as a message shows it.
    fn echo(self) -> String {
        self.cursor().echo()
    }

    /// It is missing.
    fn required(self, detail: impl Into<String>) -> FieldError {
        FieldError::required(self.trail(), detail)
    }

    /// It may not be set, or not be changed.
    fn forbidden(self, detail: impl Into<String>) -> FieldError {
        FieldError::forbidden(self.trail(), detail)
    }

    /// It breaks a rule.
    fn invalid(self, detail: impl Into<String>) -> FieldError {
        self.cursor().fault(ErrorKind::Invalid, detail.into())
    }

    /// It breaks each of these rules, if there are any.
    fn invalid_each(self, details: Vec<String>) -> Vec<FieldError> {
        details.into_iter().map(|detail| self.invalid(detail)).collect()
    }

    /// It is not among `supported`.
    fn not_supported(self, supported: &[&str]) -> FieldError {
        FieldError::not_supported(self.trail(), (), supported).with_rendered(self.echo())
    }

    /// It repeats an earlier value.
    fn duplicate(self) -> FieldError {
        self.cursor().fault(ErrorKind::Duplicate, String::new())
    }

    /// What it names doesn't exist.
    fn not_found(self) -> FieldError {
        self.cursor().fault(ErrorKind::NotFound, String::new())
    }

    /// It is longer than `max` bytes.
    fn too_long(self, max: usize) -> FieldError {
        FieldError::too_long(self.trail(), max)
    }

    /// Upstream's usual fault, if this differs from `old`.
    fn immutable<'b>(self, old: impl View<'b>) -> Option<FieldError> {
        (!self.same_as(old)).then(|| self.invalid("field is immutable"))
    }
}

/// The view of a Go struct.
pub trait Struct<'a>: View<'a> {
    #[doc(hidden)]
    const ID: u16;

    /// Views a normalized value of this type. Paths start at it.
    fn of(value: &'a Value) -> Self {
        Self::wrap(Cursor::root(value, Ty(Self::ID)))
    }

    /// The type that this is a view of.
    fn builtin() -> &'static BuiltinType {
        StructId(Self::ID).get()
    }

    /// The same value and path as another struct with such fields, as a `Container` is for an
    /// `EphemeralContainer`.
    fn cast<Other: Struct<'a>>(self) -> Other {
        Other::wrap(self.cursor())
    }

    /// Each field that is set, in Go's order, by its JSON name.
    fn set_fields(self) -> impl Iterator<Item = (&'static str, Trail<'a>)> {
        let Cursor { value, trail, .. } = self.cursor();
        let fields = Self::builtin().positions().map(|position| (position, Field::at(position)));
        fields.filter_map(move |(position, field)| {
            let value = &value[field.name.text()];
            let is_set =
                if field.is_pointer() { !value.is_null() } else { !is_zero(value, field.ty) };
            is_set.then(|| (field.name.text(), trail.declared(position)))
        })
    }
}

pub(super) fn is_zero(value: &Value, ty: Ty) -> bool {
    is_same(value, &Value::Null, ty)
}

fn is_same(a: &Value, b: &Value, ty: Ty) -> bool {
    let amount = apimachinery::Quantity::from_json;
    match (ty.form(), a, b) {
        _ if a == b => true,
        (Form::Quantity, ..) => amount(a) == amount(b),
        (Form::Struct(t), ..) => t.fields().iter().all(|field| {
            let [a, b] = [a, b].map(|object| &object[field.name.text()]);
            (!field.is_pointer() || a.is_null() == b.is_null()) && is_same(a, b, field.ty)
        }),
        (Form::List(item), Value::Array(a), Value::Array(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| is_same(a, b, item))
        }
        (Form::Map(entry), Value::Object(a), Value::Object(b)) => {
            let is_in_b = |(key, a)| b.get::<String>(key).is_some_and(|b| is_same(a, b, entry));
            a.len() == b.len() && a.iter().all(is_in_b)
        }
        (Form::Json | Form::RawExtension | Form::FieldsV1 | Form::SchemaOr(_), ..) => false,
        (Form::IntOrString, ..) => [a, b].iter().all(|each| each.is_null() || **each == 0),
        _ => is_empty(a) && is_empty(b),
    }
}
