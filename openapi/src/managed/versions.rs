//! An object in the versions that its other managers wrote in.

use serde_json::Value;

use super::check::{Duplicates, check};
use super::field_type::FieldType;
use crate::schema::Schema;

/// The definition of a custom kind.
pub trait Definition {
    /// Whether it lists a version, served or not.
    fn has_version(&self, api_version: &str) -> bool;
}

/// The versions of a kind whose fields differ from one to the next.
pub trait Versions {
    /// The schema of a version, if the kind has that.
    fn schema(&self, api_version: &str) -> Option<&Schema>;

    /// `object` in a version that the kind has.
    fn convert(&self, object: &Value, api_version: &str) -> Result<&Value, String>;
}

/// Shows objects as each manager knows them.
#[derive(Clone, Copy)]
pub(super) struct Lens<'a> {
    /// The type in the version of the request.
    pub(super) root: FieldType<'a>,
    pub(super) versions: Option<&'a dyn Versions>,
}

impl<'a> Lens<'a> {
    /// The type in a version, if that is not simply the request's under another name.
    pub(super) fn own_type(self, api_version: &str) -> Option<FieldType<'a>> {
        self.versions?.schema(api_version).map(FieldType::root)
    }

    pub(super) fn type_in(self, api_version: &str) -> FieldType<'a> {
        self.own_type(api_version).unwrap_or(self.root)
    }

    pub(super) fn show<'o>(self, object: &'o Value, api_version: &str) -> Result<&'o Value, String>
    where
        'a: 'o,
    {
        let is_other = self.versions.is_some() && object["apiVersion"] != api_version;
        let Some((versions, r#type)) =
            self.versions.filter(|_| is_other).zip(self.own_type(api_version))
        else {
            return Ok(object);
        };
        let converted = versions.convert(object, api_version)?;
        check(r#type, converted, Duplicates::Refuse).map_err(|faults| faults.to_string())?;
        Ok(converted)
    }
}
