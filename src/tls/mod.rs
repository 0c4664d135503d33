//! Certificates and the TLS handshake.
