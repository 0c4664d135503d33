//! What both sorts of class hold: the name of a driver, and parameters for it.

use apimachinery::field::FieldError;
use apimachinery::validation::qualified_name;
use openapi::view::prelude::*;

use crate::kinds::core::checks;

const MAX_PARAMETERS: usize = 512;
pub const MAX_MAP_BYTES: usize = 256 << 10;

pub fn errors<'a>(driver: Text, parameters: Dict<'a, Text<'a>>) -> Vec<FieldError> {
    let name = driver.to_lowercase();
    let mut errors = match driver.non_empty() {
        Some(missing) => vec![missing],
        None => checks::invalid_each(driver.trail(), &name, qualified_name(&name)),
    };
    if parameters.len() > MAX_PARAMETERS {
        errors.push(parameters.too_long(MAX_PARAMETERS));
        return errors;
    }
    if parameters.contains_key("") {
        errors.push(FieldError::invalid(parameters.trail(), "", "field can not be empty."));
    }
    errors.extend(size_error(parameters));
    errors
}

pub fn size_error<'a>(map: Dict<'a, Text<'a>>) -> Option<FieldError> {
    let bytes: usize = map.iter().map(|(key, value)| key.len() + value.len()).sum();
    (bytes > MAX_MAP_BYTES).then(|| map.too_long(MAX_MAP_BYTES))
}

pub fn unchangeable<'a, V: View<'a>>(new: V, old: V) -> Option<FieldError> {
    (!new.same_as(old)).then(|| new.forbidden(format!("updates to {} are forbidden.", new.trail())))
}
