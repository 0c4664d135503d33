//! Kubernetes' own admission plugins, a file each. A profile lists those that it runs.

mod built_in_groups;
mod certificate_signers;
mod certificate_subject;
mod claim_resize;
mod default_class;
mod default_tolerations;
mod definition_lifecycle;
mod device_admin_access;
mod dynamic;
mod limit_ranger;
mod namespace_lifecycle;
mod pod_security;
mod policy;
mod priority;
mod quota;
mod runtime_class;
mod service_account;
mod storage_protection;
mod taint_nodes;
mod webhook;

use std::sync::Arc;

use apimachinery::{ApiError, Object};
use serde_json::Value;

pub use self::built_in_groups::BuiltInGroups;
use self::certificate_signers::CertificateSigners;
use self::certificate_subject::CertificateSubjectRestriction;
use self::claim_resize::PersistentVolumeClaimResize;
use self::default_class::{DefaultIngressClass, DefaultStorageClass};
use self::default_tolerations::DefaultTolerationSeconds;
pub use self::definition_lifecycle::DefinitionLifecycle;
pub use self::device_admin_access::DeviceAdminAccess;
pub use self::dynamic::{Dynamic, authorizer};
use self::limit_ranger::LimitRanger;
pub use self::namespace_lifecycle::NamespaceLifecycle;
use self::pod_security::PodSecurity;
use self::policy::ValidatingPolicies;
use self::priority::Priority;
pub use self::quota::Quota;
use self::runtime_class::RuntimeClass;
use self::service_account::ServiceAccount;
use self::storage_protection::StorageObjectInUseProtection;
use self::taint_nodes::TaintNodesByCondition;
use self::webhook::{MutatingWebhooks, ValidatingWebhooks};
use crate::registry::{Attributes, Operation, Plugin};

const CLAIMS: &str = "core/persistentvolumeclaims/";
const PODS: &str = "core/pods/";

/// A plugin with upstream's name for it.
pub type NamedPlugin = (&'static str, Box<dyn Plugin>);

/// In the order of upstream's.
pub fn for_built_in_kinds(is_live_cluster: bool) -> Vec<NamedPlugin> {
    vec![
        ("LimitRanger", Box::new(LimitRanger)),
        ("ServiceAccount", Box::new(ServiceAccount { expects_default: is_live_cluster })),
        ("TaintNodesByCondition", Box::new(TaintNodesByCondition)),
        ("PodSecurity", Box::new(PodSecurity)),
        ("Priority", Box::new(Priority)),
        ("DefaultTolerationSeconds", Box::new(DefaultTolerationSeconds)),
        ("DefaultStorageClass", Box::new(DefaultStorageClass)),
        ("StorageObjectInUseProtection", Box::new(StorageObjectInUseProtection)),
        ("PersistentVolumeClaimResize", Box::new(PersistentVolumeClaimResize)),
        ("RuntimeClass", Box::new(RuntimeClass)),
        ("CertificateApproval", Box::new(CertificateSigners::Approval)),
        ("CertificateSigning", Box::new(CertificateSigners::Signing)),
        ("CertificateSubjectRestriction", Box::new(CertificateSubjectRestriction)),
        ("DefaultIngressClass", Box::new(DefaultIngressClass)),
    ]
}

pub fn configured_by_objects(dynamic: &Arc<Dynamic>) -> Vec<NamedPlugin> {
    vec![
        ("MutatingAdmissionWebhook", Box::new(MutatingWebhooks::new(dynamic))),
        ("ValidatingAdmissionPolicy", Box::new(ValidatingPolicies::new(dynamic))),
        ("ValidatingAdmissionWebhook", Box::new(ValidatingWebhooks::new(dynamic))),
    ]
}

/// Whether the request is for an object that is stored under `prefix`, and for no subresource.
fn is_about(attributes: &Attributes, prefix: &str) -> bool {
    let target = &attributes.request.target;
    target.subresource.is_none() && target.resource.storage.prefix == prefix
}

fn creates(attributes: &Attributes, prefix: &str) -> bool {
    attributes.operation == Operation::Create && is_about(attributes, prefix)
}

/// The object of a create that is being mutated, unless it is restored as it was in a cluster.
/// Only such an object has a uid yet.
fn unless_exported(new: Option<&mut Value>) -> Option<&mut Value> {
    new.filter(|new| new.uid().is_empty())
}

/// The objects under `prefix`, in the order of their names.
fn stored(attributes: &Attributes, prefix: &str) -> Vec<Arc<Value>> {
    let snapshot = attributes.registry.store().snapshot();
    snapshot.scan(prefix, None).map(|entry| entry.item.parsed()).collect()
}

/// The object with this name under `prefix`.
fn stored_one(attributes: &Attributes, prefix: &str, name: &str) -> Option<Arc<Value>> {
    Some(attributes.registry.store().get(&[prefix, name].concat())?.item.parsed())
}

/// A plugin's refusal, which names the object as well as it can.
fn forbidden(
    attributes: &Attributes,
    new: Option<&Value>,
    why: impl std::fmt::Display,
) -> ApiError {
    let target = &attributes.request.target;
    let own = new.into_iter().flat_map(|new| [new.name(), new.text(&["metadata", "generateName"])]);
    let name = [&*target.name].into_iter().chain(own).find(|name| !name.is_empty());
    ApiError::forbidden(target.resource.group_resource(), name.unwrap_or_default(), why)
}
