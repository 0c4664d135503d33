//! Names, lists, selectors and configurations, as all kinds of the group have them.

use std::collections::HashSet;
use std::sync::LazyLock;

use apimachinery::field::FieldError;
use apimachinery::validation::{c_identifier, dns1123_subdomain};
use cel::{Environment, Patterns, Type};
use openapi::view::prelude::*;
use openapi::view::resource_v1::{DeviceSelector, OpaqueDeviceConfiguration};

use crate::kinds::core::checks;

/// The length of most lists.
pub const MAX_ITEMS: usize = 32;
const MAX_TEXT_BYTES: usize = 10 * 1024;
const MAX_POOL_BYTES: usize = 253;
const MAX_IDENTIFIER_BYTES: usize = 32;

static SELECTORS: LazyLock<Environment> = LazyLock::new(|| {
    let by_domain = |of| Type::map(Type::STRING, Type::map(Type::STRING, of));
    let fields = [
        ("driver", Type::STRING),
        ("attributes", by_domain(Type::Dyn)),
        ("capacity", by_domain(Type::Plain("kubernetes.Quantity"))),
    ];
    Environment::default().with("device", Type::object("kubernetes.DRADevice", fields.into()))
});

/// The faults of each item, and of a list with more than `max`.
pub fn list_errors<'a, T: View<'a>>(
    list: List<'a, T>,
    max: usize,
    rule: impl FnMut(T) -> Vec<FieldError>,
) -> Vec<FieldError> {
    list.iter().flat_map(rule).chain(list.at_most(max)).collect()
}

/// The same, for a list in which no two items may have the same `key`.
pub fn set_errors<'a, T: View<'a>>(
    list: List<'a, T>,
    max: usize,
    key: impl Fn(T) -> Text<'a>,
    rule: impl FnMut(T) -> Vec<FieldError>,
) -> Vec<FieldError> {
    let mut errors = list_errors(list, max, rule);
    let mut seen = HashSet::new();
    if list.len() <= max {
        errors.extend(list.iter().filter_map(|item| checks::unique(key(item), &mut seen)));
    }
    errors
}

pub fn pool_errors(name: Text) -> Vec<FieldError> {
    if let Some(missing) = name.non_empty() {
        return vec![missing];
    }
    let parts = name
        .split('/')
        .flat_map(|part| checks::invalid_each(name.trail(), part, dns1123_subdomain(part)));
    (name.len() > MAX_POOL_BYTES)
        .then(|| name.too_long(MAX_POOL_BYTES))
        .into_iter()
        .chain(parts)
        .collect()
}

/// The name of an attribute or a capacity: `name` or `domain/name`.
pub fn attribute_name_errors(path: Trail, name: &str) -> Vec<FieldError> {
    let identifier = |name: &str| {
        let too_long = (name.len() > MAX_IDENTIFIER_BYTES)
            .then(|| FieldError::too_long(path, MAX_IDENTIFIER_BYTES));
        too_long.into_iter().chain(checks::invalid_each(path, name, c_identifier(name))).collect()
    };
    let missing = |detail| vec![FieldError::required(path, detail)];
    match Vec::from_iter(name.splitn(3, '/'))[..] {
        [""] => missing("name required"),
        [name] => identifier(name),
        [domain, name] => [
            if domain.is_empty() {
                missing("the domain must not be empty")
            } else {
                checks::driver_name(path, domain)
            },
            if name.is_empty() { missing("the name must not be empty") } else { identifier(name) },
        ]
        .concat(),
        _ => Vec::new(),
    }
}

pub fn selector_errors<'a>(selectors: List<'a, DeviceSelector<'a>>) -> Vec<FieldError> {
    let mut patterns = Patterns::default();
    list_errors(selectors, MAX_ITEMS, |selector| {
        Vec::from_iter(match selector.cel().get().map(|cel| cel.expression()) {
            None => Some(selector.cel().required("")),
            Some(long) if long.len() > MAX_TEXT_BYTES => Some(long.too_long(MAX_TEXT_BYTES)),
            Some(source) => compile(&source, &mut patterns).err().map(|why| source.invalid(why)),
        })
    })
}

fn compile(source: &str, patterns: &mut Patterns) -> Result<(), String> {
    let checked = SELECTORS.check(source).map_err(|why| format!("compilation failed: {why}"))?;
    let result = checked.result();
    if ![Type::BOOL, Type::Dyn].contains(&result) {
        return Err(format!("must evaluate to bool or the unknown type, not {result}"));
    }
    checked.plan(patterns).map(drop).map_err(|why| format!("program instantiation failed: {why}"))
}

pub fn opaque_errors<'a>(opaque: Opt<'a, OpaqueDeviceConfiguration<'a>>) -> Vec<FieldError> {
    let Some(opaque) = opaque.get() else { return vec![opaque.required("")] };
    let mut errors = checks::driver_name(opaque.driver().trail(), &opaque.driver());
    errors.extend(object_error(opaque.parameters()));
    errors
}

/// The fault of what should be a small JSON object.
pub fn object_error(data: Json) -> Option<FieldError> {
    match data.value() {
        none if none.is_null() => Some(data.required("")),
        long if long.to_string().len() > MAX_TEXT_BYTES => Some(data.too_long(MAX_TEXT_BYTES)),
        object if object.is_object() => None,
        _ => Some(FieldError::invalid(
            data.trail(),
            "<value omitted>",
            "must be a valid JSON object",
        )),
    }
}
