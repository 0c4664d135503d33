//! The custom kinds that are served from the start.
