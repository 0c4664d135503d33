//! Functions that ask whether somebody may do something.

use std::rc::Rc;

use apimachinery::validation::{dns1123_label, dns1123_subdomain};

use crate::meter::{Fault, Meter};
use crate::value::Value::{self, Str};
use crate::value::authorizer::{
    AUTHORIZER, Check, GROUP_CHECK, PATH_CHECK, Question, RESOURCE_CHECK,
};

/// So high that one run can ask only twice.
pub const CHECK_PRICE: u64 = 350_000;

overloads! { meter;
    "Authorizer::path(string) PathCheck", [Value::Check(it), Str(path)] if it.stage == AUTHORIZER =>
        with(it, PATH_CHECK, |to| &mut to.path, filled(path, "path")?, meter)?;
    "Authorizer::group(string) GroupCheck", [Value::Check(it), Str(group)] if it.stage == AUTHORIZER =>
        with(it, GROUP_CHECK, |to| &mut to.group, group, meter)?;
    "Authorizer::serviceAccount(string, string) Authorizer",
        [Value::Check(it), Str(namespace), Str(name)] if it.stage == AUTHORIZER =>
        service_account(it, namespace, name)?;
    "GroupCheck::resource(string) ResourceCheck",
        [Value::Check(it), Str(resource)] if it.stage == GROUP_CHECK =>
        with(it, RESOURCE_CHECK, |to| &mut to.resource, filled(resource, "resource")?, meter)?;

    "ResourceCheck::subresource(string) ResourceCheck",
        [Value::Check(it), Str(text)] if it.stage == RESOURCE_CHECK =>
        with(it, RESOURCE_CHECK, |to| &mut to.subresource, text, meter)?;
    "ResourceCheck::namespace(string) ResourceCheck",
        [Value::Check(it), Str(text)] if it.stage == RESOURCE_CHECK =>
        with(it, RESOURCE_CHECK, |to| &mut to.namespace, text, meter)?;
    "ResourceCheck::name(string) ResourceCheck",
        [Value::Check(it), Str(text)] if it.stage == RESOURCE_CHECK =>
        with(it, RESOURCE_CHECK, |to| &mut to.name, text, meter)?;
    "ResourceCheck::fieldSelector(string) ResourceCheck",
        [Value::Check(it), Str(text)] if it.stage == RESOURCE_CHECK => {
        meter.charge(selector_price(text.len() as u64) as usize)?;
        with(it, RESOURCE_CHECK, |to| &mut to.field_selector, text, meter)?
    };
    "ResourceCheck::labelSelector(string) ResourceCheck",
        [Value::Check(it), Str(text)] if it.stage == RESOURCE_CHECK => {
        meter.charge(selector_price(text.len() as u64) as usize)?;
        with(it, RESOURCE_CHECK, |to| &mut to.label_selector, text, meter)?
    };

    "PathCheck::check(string) Decision" | "ResourceCheck::check(string) Decision",
        [Value::Check(it), Str(verb)] if matches!(it.stage, PATH_CHECK | RESOURCE_CHECK) => {
        meter.charge(CHECK_PRICE as usize)?;
        let question = Question { verb: verb.to_string(), ..it.question.clone() };
        Value::Decision(Rc::new((it.authorize)(&question)))
    };
    "Decision::allowed() bool", [Value::Decision(it)] => it.allowed;
    "Decision::reason() string", [Value::Decision(it)] => it.reason.clone();
    "Decision::errored() bool", [Value::Decision(it)] => it.error.is_some();
    "Decision::error() string", [Value::Decision(it)] => it.error.clone().unwrap_or_default();
}

/// The price of parsing a selector, in which every other byte may start a requirement.
pub fn selector_price(length: u64) -> u64 {
    length.div_ceil(2).saturating_mul(50).saturating_add(10 + length.div_ceil(10))
}

fn filled<'t>(text: &'t str, what: &str) -> Result<&'t str, String> {
    if text.trim().is_empty() { Err(format!("{what} must not be empty")) } else { Ok(text) }
}

fn with<'a>(
    check: &Check<'a>,
    stage: &'static str,
    field: fn(&mut Question) -> &mut String,
    text: &str,
    meter: &mut Meter,
) -> Result<Value<'a>, Fault> {
    let mut check = Check { stage, ..check.clone() };
    text.clone_into(field(&mut check.question));
    let Question { path, group, resource, subresource, namespace, name, .. } = &check.question;
    let Question { field_selector, label_selector, .. } = &check.question;
    let copied =
        [path, group, resource, subresource, namespace, name, field_selector, label_selector];
    meter.work(copied.map(String::len).iter().sum())?;
    Ok(Value::Check(Rc::new(check)))
}

fn service_account<'a>(check: &Check<'a>, namespace: &str, name: &str) -> Result<Value<'a>, Fault> {
    if !dns1123_subdomain(name).is_empty() {
        return Err("Invalid service account name".into());
    } else if !dns1123_label(namespace).is_empty() {
        return Err("Invalid service account namespace".into());
    }
    let mut check = check.clone();
    check.question.service_account = Some((namespace.into(), name.into()));
    Ok(Value::Check(Rc::new(check)))
}
