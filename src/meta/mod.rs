//! The vocabulary of the API. Nothing here does I/O.

mod object;
pub mod options;
pub mod selector;
mod status;
pub mod time;
mod verb;

pub use object::Object;
pub use status::{ApiError, Cause, GroupName};
pub use verb::{Subresource, Verb};
