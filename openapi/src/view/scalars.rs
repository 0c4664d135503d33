//! Views of the values that have no parts.

use std::fmt;
use std::ops::Deref;

use apimachinery::Quantity;
use apimachinery::field::FieldError;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use chrono::{DateTime, Utc};
use serde_json::Value;

use super::read::{Cursor, View};
use super::write::Slot;

/// A view that stands for one plain value.
pub trait Scalar<'a>: View<'a> {
    /// The Rust type of that value.
    type Plain;

    /// The value, which is the zero value if it is absent.
    fn value(self) -> Self::Plain;
}

macro_rules! scalars {
    ($a:lifetime $($(#[$doc:meta])* $name:ident: $plain:ty = $read:expr;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy)]
        pub struct $name<$a>(Cursor<$a>);

        impl<$a> View<$a> for $name<$a> {
            type At<'b> = $name<'b>;
            type Mut<'m> = Slot<'m, $name<'m>>;

            fn wrap(cursor: Cursor<$a>) -> Self {
                Self(cursor)
            }

            fn cursor(self) -> Cursor<$a> {
                self.0
            }
        }

        impl<$a> Scalar<$a> for $name<$a> {
            type Plain = $plain;

            fn value(self) -> $plain {
                let read: fn(&$a Value) -> $plain = $read;
                read(self.0.value)
            }
        }
    )*};
}

scalars! { 'a
    /// A string. It has the methods of `str`, and compares with one.
    Text: &'a str = |value| value.as_str().unwrap_or_default();
    /// An integer of either width. It compares with an `i64`.
    Int: i64 = |value| value.as_i64().unwrap_or_default();
    /// A boolean.
    Bool: bool = |value| value.as_bool().unwrap_or_default();
    /// A byte string, which JSON holds in base64.
    Bytes: Vec<u8> = |value| STANDARD.decode(value.as_str().unwrap_or_default()).unwrap_or_default();
    /// An instant, or Go's zero time.
    Time: Option<DateTime<Utc>> = |value| value.as_str()?.parse().ok();
    /// A quantity.
    Amount: Quantity = |value| Quantity::from_json(value).unwrap_or_default();
    /// A number, such as a port, or a string, such as its name or a percentage.
    IntOrString: Result<i64, &'a str> = |value| value.as_str().map_or(Ok(value.as_i64().unwrap_or(0)), Err);
    /// Any JSON value.
    Json: &'a Value = |value| value;
}

impl Text<'_> {
    /// A fault for each message of a rule such as `validation::dns1123_label`.
    pub fn check(self, rule: impl FnOnce(&str) -> Vec<String>) -> Vec<FieldError> {
        self.invalid_each(rule(self.value()))
    }

    /// The fault, unless this is among `supported`.
    pub fn one_of(self, supported: &[&str]) -> Option<FieldError> {
        (!supported.contains(&self.value())).then(|| self.not_supported(supported))
    }

    /// The fault, if this is empty.
    pub fn non_empty(self) -> Option<FieldError> {
        self.is_empty().then(|| self.required(""))
    }
}

impl Deref for Text<'_> {
    type Target = str;

    fn deref(&self) -> &str {
        self.value()
    }
}

impl PartialEq<&str> for Text<'_> {
    fn eq(&self, other: &&str) -> bool {
        self.value() == *other
    }
}

impl PartialEq<Text<'_>> for Text<'_> {
    fn eq(&self, other: &Text<'_>) -> bool {
        self.value() == other.value()
    }
}

impl Int<'_> {
    /// Upstream's usual fault, if this is negative.
    pub fn non_negative(self) -> Option<FieldError> {
        (self < 0).then(|| self.invalid("must be greater than or equal to 0"))
    }
}

impl PartialEq<i64> for Int<'_> {
    fn eq(&self, other: &i64) -> bool {
        self.value() == *other
    }
}

impl PartialOrd<i64> for Int<'_> {
    fn partial_cmp(&self, other: &i64) -> Option<std::cmp::Ordering> {
        self.value().partial_cmp(other)
    }
}

impl<'a> IntOrString<'a> {
    /// The number, if it is one.
    pub fn as_int(self) -> Option<i64> {
        self.value().ok()
    }

    /// The string, if it is one.
    pub fn as_str(self) -> Option<&'a str> {
        self.value().err()
    }
}

impl fmt::Display for Text<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.value().fmt(f)
    }
}

impl fmt::Display for Int<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.value().fmt(f)
    }
}

/// As it is spelled in the object.
impl fmt::Display for Amount<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.json().as_str().unwrap_or("0").fmt(f)
    }
}

impl fmt::Display for IntOrString<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.value() {
            Ok(number) => number.fmt(f),
            Err(text) => text.fmt(f),
        }
    }
}
