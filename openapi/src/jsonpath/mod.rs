//! Kubernetes' dialect of JSONPath.
