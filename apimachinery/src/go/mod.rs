//! Go's text forms, which Kubernetes' messages and fields are written in.

mod duration;
mod net;
mod regexp;
mod text;
pub mod time;
mod types;
mod url;

pub use duration::{format_duration, parse_duration};
pub use net::{Cidr, parse_ip};
pub use regexp::{Regex, check_regex};
pub use text::{aggregate, format_float, format_value, is_printable, json, quote};
pub use types::{MAP_TYPE, SLICE_TYPE, json_kind, type_name};
pub use url::Url;
