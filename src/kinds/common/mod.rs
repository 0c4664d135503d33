//! The rules that kinds of all groups share.

pub mod cells;
pub mod conditions;
pub mod diff;
pub mod metadata;
pub mod rules;
pub mod selector;
pub mod status;

/// `Strategy::check_field_label` for a kind that can be selected by `supported` alone.
pub fn supports_label(label: &str, supported: &[&str]) -> Result<(), String> {
    match supported.contains(&label) {
        true => Ok(()),
        false => Err(format!("field label not supported: {label}")),
    }
}
