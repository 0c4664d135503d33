//! The forms that names take. Each rule returns what is wrong, so nothing for a good name.

/// A rule for the names of one kind.
pub type NameRule = fn(&str) -> Vec<String>;

const LABEL_MAX: usize = 63;
const SUBDOMAIN_MAX: usize = 253;

const DNS1123_LABEL: &str = "a lowercase RFC 1123 label must consist of lower case alphanumeric \
    characters or '-', and must start and end with an alphanumeric character (e.g. 'my-name',  or \
    '123-abc', regex used for validation is '[a-z0-9]([-a-z0-9]*[a-z0-9])?')";
const DNS1123_SUBDOMAIN: &str = "a lowercase RFC 1123 subdomain must consist of lower case \
    alphanumeric characters, '-' or '.', and must start and end with an alphanumeric character \
    (e.g. 'example.com', regex used for validation is \
    '[a-z0-9]([-a-z0-9]*[a-z0-9])?(\\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*')";
const WILDCARD_SUBDOMAIN: &str = "a wildcard DNS-1123 subdomain must start with '*.', followed by \
    a valid DNS subdomain, which must consist of lower case alphanumeric characters, '-' or '.' \
    and end with an alphanumeric character (e.g. '*.example.com', regex used for validation is \
    '\\*\\.[a-z0-9]([-a-z0-9]*[a-z0-9])?(\\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*')";
const DNS1035_LABEL: &str = "a DNS-1035 label must consist of lower case alphanumeric characters \
    or '-', start with an alphabetic character, and end with an alphanumeric character (e.g. \
    'my-name',  or 'abc-123', regex used for validation is '[a-z]([-a-z0-9]*[a-z0-9])?')";
const QUALIFIED_NAME: &str = "must consist of alphanumeric characters, '-', '_' or '.', and must \
    start and end with an alphanumeric character (e.g. 'MyName',  or 'my.name',  or '123-abc', \
    regex used for validation is '([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9]')";
const LABEL_VALUE: &str = "a valid label must be an empty string or consist of alphanumeric \
    characters, '-', '_' or '.', and must start and end with an alphanumeric character (e.g. \
    'MyValue',  or 'my_value',  or '12345', regex used for validation is \
    '(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])?')";
const C_IDENTIFIER: &str = "a valid C identifier must start with alphabetic character or '_', \
    followed by a string of alphanumeric characters or '_' (e.g. 'my_name',  or 'MY_NAME',  or \
    'MyName', regex used for validation is '[A-Za-z_][A-Za-z0-9_]*')";
const CONFIG_MAP_KEY: &str = "a valid config key must consist of alphanumeric characters, '-', \
    '_' or '.' (e.g. 'key.name',  or 'KEY_NAME',  or 'key-name', regex used for validation is \
    '[-._a-zA-Z0-9]+')";

/// One part of a host name, as a namespace is called.
pub fn dns1123_label(name: &str) -> Vec<String> {
    let message = || if is_subdomain(name) { "must not contain dots" } else { DNS1123_LABEL };
    faults(name, LABEL_MAX, (!is_label(name)).then(message))
}

/// A host name, as most objects are called.
pub fn dns1123_subdomain(name: &str) -> Vec<String> {
    faults(name, SUBDOMAIN_MAX, (!is_subdomain(name)).then_some(DNS1123_SUBDOMAIN))
}

/// A host name after `*.`.
pub fn wildcard_subdomain(name: &str) -> Vec<String> {
    let valid = name.strip_prefix("*.").is_some_and(is_subdomain);
    faults(name, SUBDOMAIN_MAX, (!valid).then_some(WILDCARD_SUBDOMAIN))
}

/// The name of a port, as IANA has it.
pub fn port_name(name: &str) -> Vec<String> {
    let is_allowed = |b: u8| matches!(b, b'a'..=b'z' | b'0'..=b'9' | b'-');
    let rules = [
        (name.len() > 15, "must be no more than 15 characters"),
        (
            name.is_empty() || !name.bytes().all(is_allowed),
            "must contain only alpha-numeric characters (a-z, 0-9), and hyphens (-)",
        ),
        (!name.bytes().any(|b| b.is_ascii_lowercase()), "must contain at least one letter (a-z)"),
        (name.contains("--"), "must not contain consecutive hyphens"),
        (name.starts_with('-') || name.ends_with('-'), "must not begin or end with a hyphen"),
    ];
    rules.into_iter().filter(|(is_broken, _)| *is_broken).map(|(_, why)| why.into()).collect()
}

/// One part of a host name that starts with a letter.
pub fn dns1035_label(name: &str) -> Vec<String> {
    let valid = is_label(name) && name.starts_with(|c: char| c.is_ascii_lowercase());
    faults(name, LABEL_MAX, (!valid).then_some(DNS1035_LABEL))
}

/// The name of a kind, such as `MachineSet`.
pub fn kind(name: &str) -> Vec<String> {
    let found = dns1035_label(&name.to_lowercase());
    let message =
        || format!("may have mixed case, but should otherwise match: {}", found.join(","));
    (!found.is_empty()).then(message).into_iter().collect()
}

/// A name with an optional `example.com/` before it, as the key of a label is.
pub fn qualified_name(text: &str) -> Vec<String> {
    let (mut found, name) = match text.split_once('/') {
        None => (Vec::new(), text),
        Some((_, name)) if name.contains('/') => {
            return vec![format!(
                "a qualified name {QUALIFIED_NAME} with an optional DNS subdomain prefix and '/' \
                 (e.g. 'example.com/MyName')"
            )];
        }
        Some(("", name)) => (vec!["prefix part must be non-empty".into()], name),
        Some((prefix, name)) => {
            let found = dns1123_subdomain(prefix);
            (found.iter().map(|fault| format!("prefix part {fault}")).collect(), name)
        }
    };
    if name.is_empty() {
        found.push("name part must be non-empty".into());
    }
    let of_name = faults(name, LABEL_MAX, (!is_word(name)).then_some(QUALIFIED_NAME));
    found.extend(of_name.iter().map(|fault| format!("name part {fault}")));
    found
}

/// The value of a label.
pub fn label_value(value: &str) -> Vec<String> {
    faults(value, LABEL_MAX, (!value.is_empty() && !is_word(value)).then_some(LABEL_VALUE))
}

/// Any name that can stand in a URL's path.
pub fn path_segment(name: &str) -> Vec<String> {
    if matches!(name, "." | "..") {
        return vec![format!("may not be '{name}'")];
    }
    let present = ['/', '%'].into_iter().filter(|c| name.contains(*c));
    present.map(|c| format!("may not contain '{c}'")).collect()
}

/// A name that a programming language would take.
pub fn c_identifier(name: &str) -> Vec<String> {
    let valid = name.starts_with(|c: char| !c.is_ascii_digit())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    Vec::from_iter((!valid).then(|| C_IDENTIFIER.into()))
}

/// A key of a ConfigMap or a Secret.
pub fn config_map_key(key: &str) -> Vec<String> {
    let valid = !key.is_empty() && key.bytes().all(is_word_byte);
    let mut found = faults(key, SUBDOMAIN_MAX, (!valid).then_some(CONFIG_MAP_KEY));
    if matches!(key, "." | "..") {
        found.push(format!("must not be '{key}'"));
    } else if key.starts_with("..") {
        found.push("must not start with '..'".into());
    }
    found
}

fn faults(text: &str, max: usize, bad_form: Option<&str>) -> Vec<String> {
    let too_long = (text.len() > max).then(|| format!("must be no more than {max} characters"));
    too_long.into_iter().chain(bad_form.map(String::from)).collect()
}

fn has_alphanumeric_ends(text: &str) -> bool {
    let alphanumeric = |c: char| c.is_ascii_alphanumeric();
    text.starts_with(alphanumeric) && text.ends_with(alphanumeric)
}

fn is_label(text: &str) -> bool {
    has_alphanumeric_ends(text)
        && text.bytes().all(|b| matches!(b, b'a'..=b'z' | b'0'..=b'9' | b'-'))
}

fn is_subdomain(text: &str) -> bool {
    text.split('.').all(is_label)
}

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_' | b'.')
}

fn is_word(text: &str) -> bool {
    has_alphanumeric_ends(text) && text.bytes().all(is_word_byte)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_rule_names_its_faults() {
        let long = "a".repeat(64);
        let cases: [(NameRule, &str, &[&str]); _] = [
            (dns1123_label, "0-a", &[]),
            (dns1123_label, "a.b", &["must not contain dots"]),
            (dns1123_label, "a.B", &[DNS1123_LABEL]),
            (dns1123_label, &long, &["must be no more than 63 characters"]),
            (dns1123_subdomain, &long, &[]),
            (dns1123_subdomain, "a..b", &[DNS1123_SUBDOMAIN]),
            (dns1035_label, "1a", &[DNS1035_LABEL]),
            (qualified_name, "example.com/My_name", &[]),
            (qualified_name, "/a", &["prefix part must be non-empty"]),
            (label_value, "", &[]),
            (label_value, "a-", &[LABEL_VALUE]),
            (path_segment, "..", &["may not be '..'"]),
            (path_segment, "%/", &["may not contain '/'", "may not contain '%'"]),
            (config_map_key, "..a", &["must not start with '..'"]),
        ];
        for (rule, name, expected) in cases {
            assert_eq!(rule(name), expected, "{name}");
        }
    }
}
