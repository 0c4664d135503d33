//! What a server is given instead of taking it from the process: time, chance and threads.

mod blocking;
mod clock;
mod ids;
mod maybe_ready;
mod timekeeper;

pub use self::blocking::{LARGE_BYTES, compute, off_thread};
pub use self::clock::{Clock, ClockMode, Reading, after};
pub use self::ids::{Draw, Ids, Mark};
pub use self::maybe_ready::MaybeReady;
pub use self::timekeeper::Timekeeper;
