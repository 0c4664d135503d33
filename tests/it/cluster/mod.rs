//! Core kinds, garbage collection and namespace deletion.
