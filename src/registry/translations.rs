//! Field ownership is worked out without waiting, yet it may need a conversion webhook. So it is
//! run until it lacks an object in another version, and again once that has been fetched.

use std::sync::OnceLock;

use openapi::managed::Versions;
use openapi::schema::Schema;
use serde_json::Value;

use crate::catalog::CustomSchema;

/// An object, and the version that it is wanted in.
type Order = (Value, String);

/// What a webhook has converted for one attempt at a write.
pub(super) struct Translations<'a> {
    kind: &'a CustomSchema,
    known: Vec<(Order, Result<Value, String>)>,
    lacking: OnceLock<Order>,
}

impl<'a> Translations<'a> {
    pub fn new(kind: &'a CustomSchema) -> Self {
        Self { kind, known: Vec::new(), lacking: OnceLock::new() }
    }

    /// Converts what the last run lacked, and says whether there was anything.
    pub async fn fetch(&mut self) -> bool {
        let Some(order) = self.lacking.take() else { return false };
        let mut object = order.0.clone();
        let outcome = self.kind.translator.translate(&mut object, &order.1).await;
        self.known.push((order, outcome.map(|()| object).map_err(|error| error.to_string())));
        true
    }
}

impl Versions for Translations<'_> {
    fn schema(&self, api_version: &str) -> Option<&Schema> {
        Some(self.kind.version(api_version)?.schema())
    }

    fn convert(&self, object: &Value, api_version: &str) -> Result<&Value, String> {
        let mut known = self.known.iter();
        match known.find(|((from, to), _)| to == api_version && from == object) {
            Some((_, outcome)) => outcome.as_ref().map_err(String::clone),
            None => {
                self.lacking.get_or_init(|| (object.clone(), api_version.into()));
                Err("not converted yet".into())
            }
        }
    }
}
