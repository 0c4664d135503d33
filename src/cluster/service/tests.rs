use std::sync::Arc;

use parking_lot::Mutex;
use rustls::pki_types::UnixTime;

use super::*;
use crate::cluster::mock::Mock;
use crate::tls::testing::eventually;

fn service() -> Service {
    "system/api".parse().unwrap()
}

/// A cluster with room for one Secret. Its first two reads see `secret` even if one of the readers
/// has written since, so that two replicas always race.
async fn cluster_with(secret: Option<Value>) -> Mock {
    let (mut stored, mut version, mut reads) = (secret.clone(), 1, 0);
    Mock::start(move |call| {
        if call.method == "GET" {
            reads += 1;
            let (data, version) = if reads <= 2 { (&secret, 1) } else { (&stored, version) };
            let found = json!({"metadata": {"resourceVersion": version.to_string()}, "data": data});
            return (if data.is_some() { 200 } else { 404 }, found);
        }
        let conflict = match call.body["metadata"]["resourceVersion"].as_str() {
            Some(expected) => expected != version.to_string(),
            None => call.method == "POST" && stored.is_some(),
        };
        if conflict {
            return (409, json!({}));
        }
        (stored, version) = (Some(call.body["data"].clone()), version + 1);
        (200, json!({}))
    })
    .await
}

/// The identity that two racing replicas, and a later one, agree on.
async fn agreed(mock: &Mock) -> Identity {
    let (service, client) = (service(), mock.client());
    let (a, b) = tokio::try_join!(service.identity(&client), service.identity(&client)).unwrap();
    assert_eq!(a.cert_pem, b.cert_pem);
    assert_eq!(service.identity(&client).await.unwrap().key_pem, a.key_pem);
    a
}

#[test]
fn parses_namespace_and_name() {
    assert_eq!(service().to_string(), "system/api");
    for text in ["", "api", "/api", "system/", "a/b/c", "System/api", "a/-b", "a/b.c", "a/.."] {
        assert!(text.parse::<Service>().is_err(), "{text}");
    }
}

#[tokio::test]
async fn racing_replicas_make_one_secret() {
    let mock = cluster_with(None).await;
    agreed(&mock).await;
    assert_eq!(mock.calls()[0].path, "/api/v1/namespaces/system/secrets/api-tls");
}

#[tokio::test]
async fn racing_replicas_renew_once_under_the_same_ca() {
    let two_years_ago = UnixTime::now().as_secs() - 730 * 24 * 60 * 60;
    let names = service().host_names().into_iter().collect();
    let old = Issued::generate_at(&names, two_years_ago).unwrap();
    let new = agreed(&cluster_with(Some(encode(&old))).await).await;
    assert_eq!(new.ca_pem, old.identity.ca_pem);
    assert_ne!(new.cert_pem, old.identity.cert_pem);
}

#[tokio::test]
async fn leaves_somebody_elses_secret_alone() {
    let mock = cluster_with(Some(json!({"password": "c2VjcmV0"}))).await;
    assert_eq!(
        service().identity(&mock.client()).await.unwrap_err().to_string(),
        "Secret system/api-tls: it has no ca.crt; delete it to get a new one"
    );
    assert_eq!(mock.calls().len(), 1);
}

#[tokio::test]
async fn fills_the_ca_bundles_that_are_ours() {
    let api_service = |name: &str, namespace: &str, bundle: &str| {
        json!({"metadata": {"name": name}, "spec": {
            "service": {"namespace": namespace, "name": "api"},
            "caBundle": BASE64_STANDARD.encode(bundle),
            "insecureSkipTLSVerify": name == "unverified",
        }})
    };
    let all = Arc::new(Mutex::new(vec![
        json!({"metadata": {"name": "local"}, "spec": {}}),
        api_service("foreign", "other", ""),
        api_service("unverified", "system", ""),
        api_service("shared", "system", "theirs\nours\n"),
        api_service("forbidden", "system", ""),
        api_service("stale", "system", "old\n"),
    ]));
    let stored = all.clone();
    let mock = Mock::start(move |call| match call.path.rsplit('/').next().unwrap() {
        "apiservices" => (200, json!({"items": *stored.lock()})),
        "forbidden" => (403, json!({})),
        name => {
            let mut all = stored.lock();
            let found = all.iter_mut().find(|each| each["metadata"]["name"] == name).unwrap();
            apimachinery::codec::patch::merge(found, &call.body);
            (200, found.clone())
        }
    })
    .await;
    let bundles = || -> Vec<_> {
        all.lock().iter().map(|each| text(&each["spec"]["caBundle"]).unwrap_or_default()).collect()
    };

    tokio::spawn(service().keep_ca_bundles(mock.client(), "ours\n".into()));
    eventually(async || bundles() == ["", "", "", "theirs\nours\n", "", "ours\n"]).await;

    all.lock().clear();
    eventually(async || mock.is_watched()).await;
    all.lock().push(api_service("later", "system", ""));
    mock.announce_change();
    eventually(async || bundles() == ["ours\n"]).await;
}
