//! URLs.

use std::collections::BTreeMap;

use apimachinery::go;

use super::{Entries, Value};
use crate::meter::{Fault, Meter};

#[derive(PartialEq, Eq)]
pub struct Url {
    pub scheme: String,
    pub host: String,
    pub escaped_path: String,
    query: String,
    /// All that follows the scheme, which counts for equality.
    rest: String,
}

impl Url {
    pub fn parse(text: &str) -> Result<Self, String> {
        go::Url::parse_request_uri(text)?;
        let url = go::Url::parse(text)?;
        let escaped_path = escape_path(url.path);
        Ok(Self {
            scheme: url.scheme.to_ascii_lowercase(),
            host: String::from_utf8_lossy(&unescape(url.host).unwrap_or_default()).into_owned(),
            query: url.query.to_owned(),
            rest: text[url.scheme.len()..].replacen(url.path, &escaped_path, 1),
            escaped_path,
        })
    }

    pub fn name_and_port(&self) -> (&str, &str) {
        let split = self.host.rsplit_once(':');
        let split = split.filter(|(_, port)| port.bytes().all(|byte| byte.is_ascii_digit()));
        let (name, port) = split.unwrap_or((&self.host, ""));
        (name.strip_prefix('[').and_then(|name| name.strip_suffix(']')).unwrap_or(name), port)
    }

    /// The query's values by their names. Malformed pairs are left out.
    pub fn parameters<'a>(&self, meter: &mut Meter) -> Result<Entries<'a>, Fault> {
        let decode = |text: &str| {
            Some(String::from_utf8_lossy(&unescape(&text.replace('+', " "))?).into_owned())
        };
        meter.work(self.query.len())?;
        let mut lists = BTreeMap::<String, Vec<Value>>::new();
        for pair in self.query.split('&').filter(|pair| !pair.is_empty() && !pair.contains(';')) {
            meter.build(4)?;
            let (name, value) = pair.split_once('=').unwrap_or((pair, ""));
            if let Some((name, value)) = decode(name).zip(decode(value)) {
                lists.entry(name).or_default().push(value.into());
            }
        }
        let mut entries = Entries::default();
        for (name, values) in lists {
            entries.insert(name.into(), values.into(), meter)?;
        }
        Ok(entries)
    }
}

fn unescape(text: &str) -> Option<Vec<u8>> {
    let mut parts = text.split('%');
    let mut bytes = parts.next()?.as_bytes().to_vec();
    for part in parts {
        let (digits, rest) = part.split_at_checked(2).filter(|_| !part.starts_with('+'))?;
        bytes.push(u8::from_str_radix(digits, 16).ok()?);
        bytes.extend(rest.bytes());
    }
    Some(bytes)
}

/// A path stays as it was written if that is a valid encoding, and is otherwise encoded afresh.
fn escape_path(path: &str) -> String {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.~$&+,/:;=@".contains(&byte);
    if path.bytes().all(|byte| is_plain(byte) || b"!'()*[]%".contains(&byte)) {
        return path.to_owned();
    }
    let encode =
        |byte| if is_plain(byte) { char::from(byte).to_string() } else { format!("%{byte:02X}") };
    unescape(path).unwrap_or_default().into_iter().map(encode).collect()
}
