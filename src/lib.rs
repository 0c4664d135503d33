//! A standalone Kubernetes API server that emulates `autoscaling.openshift.io`.

mod auth;
mod cluster;
mod codec;
mod manifest;
mod meta;
mod tkg;
mod tls;
