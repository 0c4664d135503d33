//! Defaults and validation of CustomResourceDefinitions.
