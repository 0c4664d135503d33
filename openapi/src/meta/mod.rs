//! The rules for names, labels and the rest of `metadata`.
