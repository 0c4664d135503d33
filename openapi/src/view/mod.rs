//! Typed views of built-in objects, one for each Go struct.
//!
//! A view borrows a normalized JSON value and knows its own path, so a rule names a field once:
//!
//! ```
//! # use autoscaling_apiserver_openapi::view::{core_v1::{Pod, PodMut}, prelude::*};
//! let mut object = serde_json::json!({"spec": {"containers": [{"name": "web"}]}});
//!
//! let mut pod = PodMut::of(&mut object);
//! for mut container in pod.spec().containers().iter_mut() {
//!     container.termination_message_path().set_default("/dev/termination-log");
//! }
//!
//! let mut errors = Vec::new();
//! for container in Pod::of(&object).spec().containers() {
//!     if container.image().is_empty() {
//!         errors.push(container.image().required(""));
//!     }
//! }
//! assert_eq!(errors[0].to_string(), "spec.containers[0].image: Required value");
//! ```
//!
//! A field that is a value in Go reads as its zero value if it is absent, and a pointer is an
//! [`prelude::Opt`]. The fields of an inlined struct are those of the struct that holds it. Each
//! struct's twin, such as `PodMut`, changes an object and keeps it normalized.

/// Declares structs, each with its twin, its position in the tables, and its fields with theirs.
macro_rules! views {
    ($a:lifetime $($name:ident $twin:ident $id:literal {
        $($field:ident $position:literal: $view:ty,)*
    })*) => {$(
        #[derive(Clone, Copy)]
        pub struct $name<$a>(Cursor<$a>);

        pub struct $twin<$a>(&$a mut serde_json::Value);

        impl<$a> $name<$a> {$(
            #[inline]
            pub fn $field(self) -> $view {
                self.0.field($position)
            }
        )*}

        impl<$a> $twin<$a> {$(
            #[inline]
            pub fn $field(&mut self) -> <$view as View<$a>>::Mut<'_> {
                crate::view::write::field(self.0, $position)
            }
        )*}

        impl<$a> View<$a> for $name<$a> {
            type At<'b> = $name<'b>;
            type Mut<'m> = $twin<'m>;

            #[inline]
            fn wrap(cursor: Cursor<$a>) -> Self {
                Self(cursor)
            }

            #[inline]
            fn cursor(self) -> Cursor<$a> {
                self.0
            }
        }

        impl<$a> Struct<$a> for $name<$a> {
            const ID: u16 = $id;
        }

        impl<$a> StructMut<$a> for $twin<$a> {
            type View = $name<$a>;

            #[inline]
            fn of(value: &$a mut serde_json::Value) -> Self {
                Self(value)
            }

            #[inline]
            fn json(&self) -> &serde_json::Value {
                self.0
            }

            #[inline]
            fn json_mut(&mut self) -> &mut serde_json::Value {
                self.0
            }
        }
    )*};
}

mod collections;
mod echo;
#[rustfmt::skip]
#[allow(missing_docs, clippy::wrong_self_convention, reason = "the names are upstream's")]
mod generated;
mod read;
mod scalars;
#[cfg(test)]
mod tests;
mod trail;
mod write;

pub use generated::*;

/// What all views share. Import it whole.
pub mod prelude {
    pub use super::collections::{Dict, Items, List, Opt};
    pub use super::read::{Cursor, Struct, View};
    pub use super::scalars::{Amount, Bool, Bytes, Int, IntOrString, Json, Scalar, Text, Time};
    pub use super::trail::Trail;
    pub use super::write::{IntoJson, Slot, StructMut};
}
