//! Conversion between the versions of a custom kind.

use std::sync::Arc;

use apimachinery::{ApiError, Object};
use serde_json::Value;

use crate::catalog::{Conversion, Version, VersionSchema};
use crate::runtime::MaybeReady;

/// The conversion of one served version.
pub struct CustomConversion {
    pub kind: String,
    pub served: Arc<VersionSchema>,
    pub stored: Arc<VersionSchema>,
    /// Every version, since an object stays in the one that was stored when it was written.
    pub versions: Arc<[Arc<VersionSchema>]>,
    /// The strategy is `Webhook`, and not `None`, under which all versions have the same fields.
    pub by_webhook: bool,
}

impl Conversion for CustomConversion {
    fn convert<'a>(&'a self, objects: &'a mut [Value], to: Version) -> MaybeReady<'a> {
        let wanted = if to == Version::Served { &self.served } else { &self.stored };
        if self.by_webhook
            && let Some(other) =
                objects.iter().find(|each| each.api_version() != wanted.api_version)
        {
            let (from, to) = (other.api_version(), &*wanted.api_version);
            let unstored = if to == self.stored.api_version { from } else { to };
            return Err(ApiError::internal(format!(
                "{unstored} {} needs a conversion webhook, which this server does not call; use the storage version {}",
                self.kind, self.stored.api_version
            )))
            .into();
        }
        for object in objects {
            match to {
                Version::Served => self.serve(object),
                Version::Stored => self.store(object),
            }
        }
        MaybeReady::ok(())
    }

    fn is_remote(&self) -> bool {
        self.by_webhook
    }
}

impl CustomConversion {
    /// Upstream prunes and defaults on every read. Doing it here lets a read copy the stored bytes.
    fn store(&self, object: &mut Value) {
        adopt(&self.stored, object);
        self.stored.schema().apply_defaults(object);
    }

    fn serve(&self, object: &mut Value) {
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
        adopt(&self.served, object);
        object.set(&["kind"], self.kind.as_str());
    }
}

/// The same fields under another version's name and schema.
fn adopt(version: &VersionSchema, object: &mut Value) {
    object.set(&["apiVersion"], version.api_version.as_str());
    version.schema().prune(object);
}
