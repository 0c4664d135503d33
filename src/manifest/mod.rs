//! Reads manifests as people save them.
