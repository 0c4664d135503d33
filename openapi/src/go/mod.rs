//! Go's text forms, which Kubernetes' messages and fields are written in.
