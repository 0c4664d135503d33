//! Go's text forms, which Kubernetes' messages and fields are written in.

mod duration;
mod regexp;
mod text;
pub mod time;
mod url;

pub use duration::{format_duration, parse_duration};
pub use regexp::{check_regex, compile_regex};
pub use text::{aggregate, format_float, format_value, is_printable, json, quote};
pub use url::Url;
