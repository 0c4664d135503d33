//! The rules for names, labels and the rest of `metadata`.

mod names;
mod object;

pub(crate) use names::kind;
pub use names::{
    NameRule, config_map_key, dns1035_label, dns1123_label, dns1123_subdomain, label_value,
    path_segment, qualified_name,
};
pub use object::{field_manager, validate, validate_update};
pub(crate) use object::{group_version, validate_at};
