//! The group `autoscaling`: HorizontalPodAutoscaler, which is stored as v2 and also shown as v1.

mod annotations;
mod columns;
mod v1;
mod v2;
mod validation;

use std::sync::Arc;

use crate::catalog::Resource;
use crate::registry::Kind;

const PLURAL: &str = "horizontalpodautoscalers";

pub fn kinds() -> Vec<Kind> {
    let stored = Resource::built_in(v2::API_VERSION, PLURAL, v2::Autoscalers);
    let older = Resource {
        storage: stored.storage.clone(),
        conversion: Arc::new(v1::convert),
        ..Resource::built_in(v1::API_VERSION, PLURAL, v1::Autoscalers)
    };
    vec![stored.into(), older.into()]
}
