//! URLs as Go's `net/url` splits them, with its messages.

use std::net::Ipv6Addr;

use super::quote;

/// The parts of a URL, as they were written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Url<'a> {
    /// What stands before the first `:`.
    pub scheme: &'a str,
    /// What stands before the `@`, if there is one.
    pub user: Option<&'a str>,
    /// The host with its port.
    pub host: &'a str,
    /// The path, which is empty in an opaque URL such as `mailto:a`.
    pub path: &'a str,
    /// What follows the `?`.
    pub query: &'a str,
    /// What follows the `#`.
    pub fragment: &'a str,
}

impl<'a> Url<'a> {
    /// As `url.Parse`: any URL, a relative one too.
    pub fn parse(text: &'a str) -> Result<Self, String> {
        let (before, fragment) = text.split_once('#').unwrap_or((text, ""));
        let url = split(before, false).map_err(|error| failure(before, &error))?;
        check_escapes(fragment, |_| true).map_err(|error| failure(text, &error))?;
        Ok(Self { fragment, ..url })
    }

    /// As `url.ParseRequestURI`: an absolute URL or path, in which `#` has no meaning.
    pub fn parse_request_uri(text: &'a str) -> Result<Self, String> {
        split(text, true).map_err(|error| failure(text, &error))
    }
}

fn failure(text: &str, error: &str) -> String {
    format!("parse {}: {error}", quote(text))
}

fn split(text: &str, is_request: bool) -> Result<Url<'_>, String> {
    match text {
        _ if text.contains(|c: char| c.is_ascii_control()) => {
            return Err("net/url: invalid control character in URL".into());
        }
        _ if text.starts_with(':') => return Err("missing protocol scheme".into()),
        "" if is_request => return Err("empty url".into()),
        "*" => return Ok(Url { path: text, ..Url::default() }),
        _ => {}
    }
    let (scheme, rest) = text.split_once(':').filter(|(it, _)| is_scheme(it)).unwrap_or(("", text));
    let (path, query) = rest.split_once('?').unwrap_or((rest, ""));
    let mut url = Url { scheme, path, query, ..Url::default() };
    if !path.starts_with('/') {
        if !scheme.is_empty() {
            return Ok(Url { path: "", ..url });
        } else if is_request {
            return Err("invalid URI for request".into());
        } else if path.split('/').next().is_some_and(|segment| segment.contains(':')) {
            return Err("first path segment in URL cannot contain colon".into());
        }
    }
    let may_have_host = !scheme.is_empty() || !is_request && !path.starts_with("///");
    if let Some(rest) = path.strip_prefix("//").filter(|_| may_have_host) {
        (url.host, url.path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
        if let Some((user, host)) = url.host.rsplit_once('@') {
            (url.user, url.host) = (Some(user), host);
        }
        check_host(url.host)?;
        let user = url.user.unwrap_or_default();
        if !user.chars().all(|c| c.is_ascii_alphanumeric() || "-._:~!$&'()*+,;=%@".contains(c)) {
            return Err("net/url: invalid userinfo".into());
        }
        check_escapes(user, |_| true)?;
    }
    check_escapes(url.path, |_| true)?;
    Ok(url)
}

fn is_scheme(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphabetic())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "+-.".contains(c))
}

fn check_host(host: &str) -> Result<(), String> {
    let (name, port) = match host.rsplit_once('[') {
        Some((_, bracketed)) => bracketed.rsplit_once(']').ok_or("missing ']' in host")?,
        None => host.split_at(host.rfind(':').unwrap_or(host.len())),
    };
    let is_number = |digits: &str| digits.bytes().all(|byte| byte.is_ascii_digit());
    if !port.is_empty() && !port.strip_prefix(':').is_some_and(is_number) {
        return Err(format!("invalid port {} after host", quote(port)));
    }
    check_escapes(name, |byte| !byte.is_ascii() || byte == b'%')?;
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || "-._~!$&'()*+,;=:[]<>\"%".contains(c);
    if let Some(c) = name.chars().find(|c| c.is_ascii() && !is_allowed(*c)) {
        return Err(format!("invalid character {} in host name", quote(&c.to_string())));
    }
    let address = name.split_once("%25").map_or(name, |(address, _zone)| address);
    if host.contains('[') && address.parse::<Ipv6Addr>().is_err() {
        return Err("invalid IP-literal".into());
    }
    Ok(())
}

/// Checks that each `%` begins the escape of a byte that `may_be_escaped`.
fn check_escapes(text: &str, may_be_escaped: impl Fn(u8) -> bool) -> Result<(), String> {
    for (at, _) in text.match_indices('%') {
        let escape = &text[at..text.floor_char_boundary(at + 3)];
        let digits = escape.get(1..3).filter(|digits| !digits.starts_with('+'));
        if !digits.and_then(|it| u8::from_str_radix(it, 16).ok()).is_some_and(&may_be_escaped) {
            return Err(format!("invalid URL escape {}", quote(escape)));
        }
    }
    Ok(())
}
