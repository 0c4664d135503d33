//! What a server is given instead of taking it from the process: time, chance and threads.

mod blocking;
mod clock;
mod ids;
mod maybe_ready;

pub use self::blocking::{LARGE_BYTES, compute, off_thread};
pub use self::clock::Clock;
pub use self::ids::Ids;
pub use self::maybe_ready::MaybeReady;
