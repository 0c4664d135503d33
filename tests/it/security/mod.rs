//! TLS, authentication, logs and metrics.
