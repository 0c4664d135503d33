//! The CEL rules of `x-kubernetes-validations`.
