//! Named formats, which say what is wrong with a string.

use apimachinery::go;
use apimachinery::validation::{
    dns1035_label, dns1123_label, dns1123_subdomain, label_value, qualified_name,
};

use crate::value::Value::Str;
use crate::value::{Format, Value};

overloads! { meter;
    "format.named(string) optional<Format>", [Str(name)] => named(name);
    "format.dns1123Label() Format", [] => known("dns1123Label");
    "format.dns1123Subdomain() Format", [] => known("dns1123Subdomain");
    "format.dns1035Label() Format", [] => known("dns1035Label");
    "format.qualifiedName() Format", [] => known("qualifiedName");
    "format.dns1123LabelPrefix() Format", [] => known("dns1123LabelPrefix");
    "format.dns1123SubdomainPrefix() Format", [] => known("dns1123SubdomainPrefix");
    "format.dns1035LabelPrefix() Format", [] => known("dns1035LabelPrefix");
    "format.labelValue() Format", [] => known("labelValue");
    "format.uri() Format", [] => known("uri");
    "format.uuid() Format", [] => known("uuid");
    "format.byte() Format", [] => known("byte");
    "format.date() Format", [] => known("date");
    "format.datetime() Format", [] => known("datetime");
    "Format::validate(string) optional<list<string>>", [Value::Format(format), Str(text)] => {
        meter.charge((text.len() + 1).div_ceil(10) * format.price)?;
        let faults: Vec<Value> = (format.faults)(text).into_iter().map(Value::from).collect();
        (!faults.is_empty()).then(|| Value::from(faults))
    };
}

static FORMATS: [Format; 13] = [
    format("dns1123Label", 8, dns1123_label),
    format("dns1123Subdomain", 15, dns1123_subdomain),
    format("dns1035Label", 8, dns1035_label),
    format("qualifiedName", 15, qualified_name),
    format("dns1123LabelPrefix", 8, |text| dns1123_label(&completed(text))),
    format("dns1123SubdomainPrefix", 15, |text| dns1123_subdomain(&completed(text))),
    format("dns1035LabelPrefix", 8, |text| dns1035_label(&completed(text))),
    format("labelValue", 10, label_value),
    format("uri", 276, |text| go::Url::parse_request_uri(text).err().into_iter().collect()),
    format("uuid", 18, |text| unless("uuid", text, "does not match the UUID format")),
    format("byte", 21, |text| unless("byte", text, "invalid base64")),
    format("date", 18, |text| unless("date", text, "invalid date")),
    format("datetime", 18, |text| unless("datetime", text, "invalid datetime")),
];

const fn format(name: &'static str, price: usize, faults: fn(&str) -> Vec<String>) -> Format {
    Format { name, price, faults }
}

fn named<'a>(name: &str) -> Option<Value<'a>> {
    FORMATS.iter().find(|format| format.name == name).map(Value::Format)
}

/// One of the formats that have a function of their own.
fn known<'a>(name: &str) -> Value<'a> {
    named(name).unwrap_or(Value::Null)
}

/// A prefix may end in a dash. Kubernetes puts one letter for it and the character before it.
fn completed(prefix: &str) -> String {
    match prefix.strip_suffix('-').filter(|rest| !rest.is_empty()) {
        Some(rest) => format!("{}a", &rest[..rest.floor_char_boundary(rest.len() - 1)]),
        None => prefix.to_owned(),
    }
}

fn unless(format: &str, text: &str, fault: &str) -> Vec<String> {
    if apimachinery::format::accepts(format, text) { Vec::new() } else { vec![fault.to_owned()] }
}
