//! What a simulation is given: a cluster, a load, prices, and settings to vary.

mod cells;
pub mod cluster;
pub mod load;
mod marks;
pub mod prices;
mod replicas;
mod sheet;
mod trace;
pub mod vary;

pub use self::cells::{LONGEST, span};
