//! Nothing is lost or repeated, whatever the races and crashes.

mod crashes;
mod histories;
mod large_bodies;
mod model;
mod races;
