//! Conversion between the versions of a custom kind.

use std::sync::Arc;

use apimachinery::Object;
use serde_json::Value;

use super::webhook::ConversionWebhook;
use crate::catalog::{Conversion, Translator, Version, VersionSchema};
use crate::runtime::MaybeReady;

/// The conversion of one served version.
pub struct CustomConversion {
    pub kind: String,
    pub served: Arc<VersionSchema>,
    pub stored: Arc<VersionSchema>,
    /// Every version, since an object stays in the one that was stored when it was written.
    pub versions: Arc<[Arc<VersionSchema>]>,
    /// Without one, all versions have the same fields.
    pub webhook: Option<Arc<ConversionWebhook>>,
}

impl Conversion for CustomConversion {
    fn convert<'a>(&'a self, objects: &'a mut [Value], to: Version) -> MaybeReady<'a> {
        let wanted = match to {
            Version::Served => {
                objects.iter_mut().for_each(|object| self.read_as_written(object));
                &self.served
            }
            Version::Stored => &self.stored,
        };
        let adopt_all = move |objects: &mut [Value]| {
            objects.iter_mut().for_each(|object| adopt(wanted, to, object));
        };
        match &self.webhook {
            Some(webhook) if objects.iter().any(|it| it.api_version() != wanted.api_version) => {
                MaybeReady::later(async move {
                    webhook.convert(objects, &wanted.api_version).await?;
                    adopt_all(objects);
                    Ok(())
                })
            }
            _ => {
                adopt_all(objects);
                MaybeReady::ok(())
            }
        }
    }

    fn is_remote(&self) -> bool {
        self.webhook.is_some()
    }
}

impl Translator for CustomConversion {
    fn translate<'a>(&'a self, object: &'a mut Value, api_version: &'a str) -> MaybeReady<'a> {
        if let Some(webhook) = &self.webhook {
            return MaybeReady::later(webhook.convert(std::slice::from_mut(object), api_version));
        }
        object.set(&["apiVersion"], api_version);
        MaybeReady::ok(())
    }
}

impl CustomConversion {
    /// Brings a stored object up to date with the schema of its own version.
    fn read_as_written(&self, object: &mut Value) {
        if let Some(written_as) =
            self.versions.iter().find(|each| each.api_version == object.api_version())
        {
            written_as.schema().prune(object);
            if written_as.embeds() {
                // What doesn't fit stays, since a read must not fail.
                let _ = written_as.schema().coerce_embedded(object);
            }
            written_as.schema().apply_defaults(object);
        }
        object.set(&["kind"], self.kind.as_str());
    }
}

/// Puts the fields under a version's name and schema.
fn adopt(version: &VersionSchema, to: Version, object: &mut Value) {
    object.set(&["apiVersion"], version.api_version.as_str());
    version.schema().prune(object);
    // Upstream prunes and defaults on every read. Doing it here lets a read copy the bytes.
    if to == Version::Stored {
        version.schema().apply_defaults(object);
    }
}
