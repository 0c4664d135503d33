//! The Machine API's controllers, with a cloud that does as annotations say.

mod deletion;
pub(crate) mod machine;
pub(crate) mod node;
pub(crate) mod set;
mod status;
