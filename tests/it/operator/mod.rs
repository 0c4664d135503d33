//! The admission rules and the reconciler.
