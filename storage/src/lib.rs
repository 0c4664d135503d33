//! Keys, bytes and revisions.
