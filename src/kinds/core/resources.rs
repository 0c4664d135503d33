//! The names of compute resources, and the rules for their amounts.

use apimachinery::Quantity;
use apimachinery::field::FieldError;
use apimachinery::validation::qualified_name;
use openapi::view::prelude::*;

use super::checks::invalid_each;

/// Amounts by the name of their resource.
pub type ResourceList<'a> = Dict<'a, Amount<'a>>;

pub const COMPUTE: [&str; 3] = ["cpu", "memory", "ephemeral-storage"];
const COUNTS: [&str; 9] = [
    "configmaps",
    "persistentvolumeclaims",
    "pods",
    "replicationcontrollers",
    "resourcequotas",
    "secrets",
    "services",
    "services.loadbalancers",
    "services.nodeports",
];

pub fn is_huge_pages(name: &str) -> bool {
    name.starts_with("hugepages-")
}

/// Whether Kubernetes itself defines it.
pub fn is_native(name: &str) -> bool {
    !name.contains('/') || name.contains("kubernetes.io/")
}

/// Whether it is somebody else's, such as `nvidia.com/gpu`.
pub fn is_extended(name: &str) -> bool {
    !is_native(name)
        && !name.starts_with("requests.")
        && qualified_name(&format!("requests.{name}")).is_empty()
}

/// Whether a request of it may be less than its limit.
pub fn can_overcommit(name: &str) -> bool {
    is_native(name) && !is_huge_pages(name)
}

/// Whether a quota may name it without a domain.
pub fn is_standard_for_quota(name: &str) -> bool {
    let requested = name.strip_prefix("requests.").unwrap_or(name);
    COMPUTE.contains(&name.strip_prefix("limits.").unwrap_or(requested))
        || is_huge_pages(requested)
        || name == "requests.storage"
        || COUNTS.contains(&name)
}

/// The faults in the name of any resource, which are reported at `path`.
pub fn name_errors(name: &str, path: Trail) -> Vec<FieldError> {
    let mut faults = qualified_name(name);
    let is_known = name.contains('/') || name == "storage" || is_standard_for_quota(name);
    if faults.is_empty() && !is_known {
        faults.push("must be a standard resource type or fully qualified".into());
    }
    invalid_each(path, name, faults)
}

/// The faults in the name of a resource that a container asks for.
pub fn container_name_errors(name: &str, path: Trail) -> Vec<FieldError> {
    let mut errors = name_errors(name, path);
    if !name.contains('/') && !COMPUTE.contains(&name) && !is_huge_pages(name) {
        errors.push(FieldError::invalid(path, name, "must be a standard resource for containers"));
    } else if !is_native(name) && !is_extended(name) {
        let detail = "doesn't follow extended resource name standard";
        errors.push(FieldError::invalid(path, name, detail));
    }
    errors
}

/// The faults in an amount of the resource `name`.
pub fn quantity_errors(name: &str, amount: Amount) -> Vec<FieldError> {
    let mut errors = Vec::from_iter(non_negative(amount));
    if is_fractional(amount.value()) && (COUNTS.contains(&name) || is_extended(name)) {
        errors.push(amount.invalid("must be an integer"));
    }
    errors
}

pub fn non_negative(amount: Amount) -> Option<FieldError> {
    amount.value().is_negative().then(|| amount.invalid("must be greater than or equal to 0"))
}

pub fn positive(amount: Amount) -> Option<FieldError> {
    (amount.value() <= Quantity::ZERO).then(|| amount.invalid("must be greater than zero"))
}

pub fn is_fractional(amount: Quantity) -> bool {
    amount.milli_value() % 1000 != 0
}

/// The warning about a number of bytes that isn't whole.
pub fn fractional_bytes(amount: Amount) -> Option<String> {
    is_fractional(amount.value()).then(|| {
        let path = amount.trail();
        format!("{path}: fractional byte value \"{amount}\" is invalid, must be an integer")
    })
}

/// The default of every list of resources: no amount is finer than a thousandth.
pub fn round_up<'m>(list: Slot<'m, ResourceList<'m>>) {
    list.update(|amount| {
        let amount = amount.value();
        Some(amount.rounded_to_milli()).filter(|rounded| *rounded != amount)
    });
}

/// One amount divided by another, from thousandths where those fit.
pub fn ratio(dividend: Quantity, divisor: Quantity) -> f64 {
    let fits = dividend.max(divisor).milli_value() < i64::MAX;
    let unit = if fits { Quantity::milli_value } else { Quantity::value };
    unit(dividend) as f64 / unit(divisor) as f64
}

/// `non_negative`, in the words that volumes and claims use.
pub fn valid_size(amount: Amount) -> Option<FieldError> {
    let size = amount.value().value();
    (size < 0)
        .then(|| FieldError::invalid(amount.trail(), size, "must be a valid resource quantity"))
}
