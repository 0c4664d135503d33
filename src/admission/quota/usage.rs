//! What an object of each kind counts for in a quota.

use std::collections::BTreeMap;

use apimachinery::{Quantity, Subresource};
use openapi::view::core_v1::{PersistentVolumeClaim, Pod, ResourceQuotaSpec, Service, ServiceSpec};
use openapi::view::prelude::*;
use openapi::view::resource_v1::{DeviceSubRequest, ResourceClaim};
use serde_json::Value;

use super::pods;
use crate::admission::{CLAIMS, PODS};
use crate::catalog::Resource;
use crate::kinds::core::claim;
use crate::kinds::core::pod::resources::Amounts;
use crate::kinds::core::service::Shape;
use crate::registry::Attributes;

const BY_STORAGE_CLASS: &str = ".storageclass.storage.k8s.io/";
const BY_DEVICE_CLASS: &str = ".deviceclass.resource.k8s.io/devices";
/// The kinds that a quota can count by their plural alone.
const COUNTED: [&str; 7] = [
    "configmaps",
    "persistentvolumeclaims",
    "pods",
    "replicationcontrollers",
    "resourcequotas",
    "secrets",
    "services",
];
/// What a request for all matching devices counts for: the most that a claim can get.
const ALL_DEVICES: i64 = 32;

#[derive(Clone, Copy)]
pub struct Evaluator<'a> {
    resource: &'a Resource,
    sort: Sort,
}

#[derive(Clone, Copy, PartialEq)]
enum Sort {
    Pod,
    Service,
    VolumeClaim,
    DeviceClaim,
    /// It is only counted.
    Other,
}

impl<'a> Evaluator<'a> {
    /// The evaluator for a write, if that can raise any usage.
    pub fn of(attributes: &'a Attributes, new: &Value) -> Option<Self> {
        let resource = &*attributes.request.target.resource;
        let sort = match &*resource.storage.prefix {
            PODS => Sort::Pod,
            CLAIMS => Sort::VolumeClaim,
            "core/services/" => Sort::Service,
            "resource.k8s.io/resourceclaims/" => Sort::DeviceClaim,
            "core/events/" => return None,
            _ => Sort::Other,
        };
        let may_raise = match (sort, attributes.request.subresource(), attributes.old) {
            (_, None, None) => !resource.is_action(),
            (Sort::Pod, None, Some(old)) => {
                pods::has_deadline(Pod::of(new)) != pods::has_deadline(Pod::of(old))
            }
            (Sort::Pod, Some(Subresource::Resize), _) => true,
            (Sort::VolumeClaim, Some(Subresource::Status), _) => true,
            (_, subresource, _) => sort != Sort::Other && subresource.is_none(),
        };
        may_raise.then_some(Self { resource, sort })
    }

    /// Whether objects of its kind can use the resource `name`.
    pub fn tracks(self, name: &str) -> bool {
        self.counts().any(|count| count == name)
            || match self.sort {
                Sort::Pod => pods::tracks(name),
                Sort::Service => matches!(name, "services.nodeports" | "services.loadbalancers"),
                Sort::VolumeClaim => matches!(
                    name.split_once(BY_STORAGE_CLASS).map_or(name, |(_, name)| name),
                    "requests.storage" | "persistentvolumeclaims"
                ),
                Sort::DeviceClaim => name.ends_with(BY_DEVICE_CLASS),
                Sort::Other => false,
            }
    }

    pub fn usage(self, object: &Value) -> Amounts {
        let mut usage: Amounts = self.counts().map(|name| (name, 1.into())).collect();
        match self.sort {
            Sort::Pod => pods::add_usage(Pod::of(object), &mut usage),
            Sort::Service => usage.extend(service_usage(Service::of(object).spec())),
            Sort::VolumeClaim => usage.extend(storage_usage(PersistentVolumeClaim::of(object))),
            Sort::DeviceClaim => usage.extend(device_usage(ResourceClaim::of(object))),
            Sort::Other => {}
        }
        usage
    }

    /// Why the usage of `tracked` resources can't be told, if it can't.
    pub fn omissions(self, object: &Value, tracked: &[&str]) -> Option<String> {
        (self.sort == Sort::Pod).then(|| pods::omissions(Pod::of(object).spec(), tracked))?
    }

    /// Whether the object is in every scope of a quota.
    pub fn is_in_scope(self, object: &Value, quota: ResourceQuotaSpec) -> bool {
        let expressions = quota.scope_selector().or_zero().match_expressions();
        quota
            .scopes()
            .values()
            .all(|scope| self.members(object, scope).is_some_and(|all| !all.is_empty()))
            && expressions.iter().all(|each| {
                let Some(members) = self.members(object, &each.scope_name()) else { return false };
                let is_listed = |member: &&str| each.values().contains(member);
                match each.operator().value() {
                    "In" => members.iter().any(is_listed),
                    "NotIn" => members.is_empty() || !members.iter().all(is_listed),
                    operator => members.is_empty() == (operator == "DoesNotExist"),
                }
            })
    }

    /// The values that the object has for a scope, if its kind has that scope.
    fn members<'o>(self, object: &'o Value, scope: &str) -> Option<Vec<&'o str>> {
        match self.sort {
            Sort::Pod => pods::members(Pod::of(object), scope),
            Sort::VolumeClaim if scope == "VolumeAttributesClass" => {
                let claim = PersistentVolumeClaim::of(object);
                let classes = [
                    claim.spec().volume_attributes_class_name().or_zero(),
                    claim.status().current_volume_attributes_class_name().or_zero(),
                    claim
                        .status()
                        .modify_volume_status()
                        .or_zero()
                        .target_volume_attributes_class_name(),
                ];
                Some(classes.into_iter().map(Text::value).filter(|name| !name.is_empty()).collect())
            }
            _ => None,
        }
    }

    /// The names under which its objects are counted.
    fn counts(self) -> impl Iterator<Item = String> {
        let Resource { group, plural, .. } = self.resource;
        let alias = (group.is_empty() && COUNTED.contains(&&**plural)).then(|| plural.clone());
        [format!("count/{}", self.resource.group_resource())].into_iter().chain(alias)
    }
}

fn service_usage(spec: ServiceSpec) -> [(String, Quantity); 2] {
    let ports =
        if spec.needs_node_ports() { spec.ports().len() } else { spec.node_ports().count() };
    [
        ("services.nodeports", ports as i64),
        ("services.loadbalancers", spec.is_load_balancer().into()),
    ]
    .map(|(name, count)| (name.into(), count.into()))
}

fn storage_usage(claim: PersistentVolumeClaim) -> Amounts {
    let lists = [claim.status().allocated_resources(), claim.spec().resources().requests()];
    let size = lists
        .into_iter()
        .filter_map(|list| list.entry("storage").value())
        .max()
        .unwrap_or_default();
    let size = size + (Quantity::from(size.value()) - size).max(Quantity::ZERO);
    let mut usage = Amounts::from([("requests.storage".into(), size)]);
    if let Some(class) = claim::class(claim).filter(|class| !class.is_empty()) {
        usage.insert(format!("{class}{BY_STORAGE_CLASS}requests.storage"), size);
        usage.insert(format!("{class}{BY_STORAGE_CLASS}persistentvolumeclaims"), 1.into());
    }
    usage
}

/// Of a request's alternatives, the largest of each class counts.
fn device_usage(claim: ResourceClaim) -> Amounts {
    let mut usage = Amounts::new();
    for request in claim.spec().devices().requests() {
        let exact = request.exactly().get().map(Struct::cast::<DeviceSubRequest>);
        let mut largest = BTreeMap::new();
        for each in request.first_available().iter().chain(exact) {
            let count =
                if each.allocation_mode() == "All" { ALL_DEVICES } else { each.count().value() };
            let most = largest.entry(each.device_class_name().value()).or_insert(0);
            *most = count.max(*most);
        }
        for (class, count) in largest {
            let sum = usage.entry(format!("{class}{BY_DEVICE_CLASS}")).or_default();
            *sum = *sum + count.into();
        }
    }
    usage
}
