//! The cluster's aggregator, which authenticates callers and names them in headers.

use std::collections::BTreeMap;
use std::future;
use std::sync::Arc;

use arc_swap::ArcSwapOption;
use hyper::HeaderMap;
use hyper::header::HeaderValue;
use percent_encoding::percent_decode_str;
use serde_json::Value;

use super::certificate::Authority;
use super::{Error, Peer, User};
use crate::cluster::Client;

const ORIGIN: &str = "ConfigMap kube-system/extension-apiserver-authentication";
const PATH: &str = "/api/v1/namespaces/kube-system/configmaps\
    ?fieldSelector=metadata.name%3Dextension-apiserver-authentication";
const CA_KEY: &str = "requestheader-client-ca-file";

/// Recognises the front proxy, by the settings that the cluster publishes.
pub struct FrontProxy {
    client: Client,
    /// While there are none, no headers are believed.
    settings: ArcSwapOption<Settings>,
}

struct Settings {
    /// The ConfigMap's data, to notice when it changes.
    source: Value,
    authority: Arc<Authority>,
    /// Empty allows every name.
    allowed_names: Vec<String>,
    username_headers: Vec<String>,
    uid_headers: Vec<String>,
    group_headers: Vec<String>,
    extra_prefixes: Vec<String>,
}

impl FrontProxy {
    pub async fn new(client: Client) -> Result<Self, Error> {
        let list = client.get(PATH).await.map_err(Error::FrontProxy)?.unwrap_or_default();
        let settings = Settings::parse(&list["items"][0]["data"])?;
        if settings.is_none() {
            tracing::warn!("{ORIGIN} has no {CA_KEY}; refusing the aggregator until it does");
        }
        Ok(Self { client, settings: ArcSwapOption::from_pointee(settings) })
    }

    pub async fn follow(&self) {
        let reconcile = |items: Vec<Value>| {
            self.update(items.first().map_or(&Value::Null, |config_map| &config_map["data"]));
            future::ready(Ok(()))
        };
        self.client.follow(PATH, reconcile).await;
    }

    fn update(&self, data: &Value) {
        if self.settings.load().as_ref().is_some_and(|current| current.source == *data) {
            return;
        }
        let settings = Settings::parse(data).unwrap_or_else(|error| {
            tracing::warn!(%error, "refusing the aggregator until this is mended");
            None
        });
        let trusted = settings.is_some();
        if self.settings.swap(settings.map(Arc::new)).is_some() || trusted {
            tracing::info!(trusted, "the front proxy's settings changed");
        }
    }

    /// The user that `headers` name, if `peer` is the front proxy.
    pub fn user(&self, peer: &Peer, headers: &HeaderMap) -> Option<Arc<User>> {
        let settings = self.settings.load();
        let settings = settings.as_ref()?;
        let proxy = peer.verified_by(&settings.authority)?;
        if !settings.allowed_names.is_empty() && !settings.allowed_names.contains(&proxy.name) {
            return None;
        }
        let user = User {
            name: first(headers, &settings.username_headers)?,
            uid: first(headers, &settings.uid_headers).unwrap_or_default(),
            groups: all(headers, &settings.group_headers),
            extra: extra(headers, &settings.extra_prefixes),
        };
        Some(Arc::new(user.authenticated()))
    }
}

impl Settings {
    fn parse(data: &Value) -> Result<Option<Self>, Error> {
        let invalid = |key: &str, problem: &str| Error::Invalid {
            origin: ORIGIN.into(),
            problem: format!("{key}: {problem}"),
        };
        let field = |key: &str| data[key].as_str().filter(|text| !text.is_empty());
        let list = |key| {
            serde_json::from_str::<Option<Vec<String>>>(field(key).unwrap_or("null"))
                .map(Option::unwrap_or_default)
                .map_err(|_| invalid(key, "not a JSON array of strings"))
        };
        let headers = |key| -> Result<Vec<_>, Error> {
            Ok(list(key)?.iter().map(|name| name.trim().to_ascii_lowercase()).collect())
        };
        let Some(ca) = field(CA_KEY) else { return Ok(None) };
        Ok(Some(Self {
            source: data.clone(),
            authority: Authority::from_pem(ca.as_bytes()).map_err(|why| invalid(CA_KEY, &why))?,
            allowed_names: list("requestheader-allowed-names")?,
            username_headers: headers("requestheader-username-headers")?,
            uid_headers: headers("requestheader-uid-headers")?,
            group_headers: headers("requestheader-group-headers")?,
            extra_prefixes: headers("requestheader-extra-headers-prefix")?,
        }))
    }
}

fn text(value: &HeaderValue) -> String {
    String::from_utf8_lossy(value.as_bytes()).into_owned()
}

pub(super) fn first(headers: &HeaderMap, names: &[String]) -> Option<String> {
    names.iter().filter_map(|name| headers.get(name)).find(|value| !value.is_empty()).map(text)
}

pub(super) fn all(headers: &HeaderMap, names: &[String]) -> Vec<String> {
    let values = names.iter().flat_map(|name| headers.get_all(name));
    values.filter(|value| !value.is_empty()).map(text).collect()
}

pub(super) fn extra(headers: &HeaderMap, prefixes: &[String]) -> BTreeMap<String, Vec<String>> {
    let mut extra = BTreeMap::<_, Vec<_>>::new();
    for (name, value) in headers {
        for key in prefixes.iter().filter_map(|prefix| name.as_str().strip_prefix(prefix)) {
            let key = percent_decode_str(key).decode_utf8_lossy().into_owned();
            extra.entry(key).or_default().push(text(value));
        }
    }
    extra
}
