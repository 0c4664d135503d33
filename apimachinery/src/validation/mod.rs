//! The rules for names, labels and the rest of `metadata`.

mod metadata;
mod names;

pub use metadata::{field_manager, group_version, metadata, metadata_at, metadata_update};
pub use names::{
    NameRule, c_identifier, config_map_key, dns1035_label, dns1123_label, dns1123_subdomain, kind,
    label_value, path_segment, port_name, qualified_name, wildcard_subdomain,
};
