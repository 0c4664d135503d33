//! The cluster that this server is registered with.
