use parking_lot::Mutex;
use rcgen::{DnType, ExtendedKeyUsagePurpose};
use serde_json::{Value, json};
use tempfile::NamedTempFile;

use super::*;
use crate::cluster::mock::Mock;
use crate::tls::testing::{Pair, TestCa, eventually};

const ALL: &str = "system:authenticated";
const AS_ALICE: &[(&str, &str)] = &[("x-remote-user", "alice")];
const METRICS: Attributes<'_> = Attributes { verb: "get", path: "/metrics", resource: None };

impl Pair {
    pub(super) fn peer(&self) -> Peer {
        Peer::new(&self.pair().cert)
    }
}

async fn caller(auth: &Auth, peer: &Peer, headers: &[(&str, &str)]) -> Result<User, Refusal> {
    let headers = headers
        .iter()
        .map(|(name, value)| (name.parse().unwrap(), value.as_bytes().try_into().unwrap()));
    auth.authenticate(peer, &headers.collect()).await.map(Arc::unwrap_or_clone)
}

async fn bearer_of(auth: &Auth, token: &str) -> Result<User, Refusal> {
    caller(auth, &Peer::default(), &[("authorization", &format!("Bearer {token}"))]).await
}

fn file(contents: &str) -> NamedTempFile {
    let file = NamedTempFile::new().unwrap();
    fs::write(&file, contents).unwrap();
    file
}

fn proxy_settings(ca: &TestCa, allowed_names: &str) -> Value {
    json!({
        "requestheader-client-ca-file": ca.pem(),
        "requestheader-allowed-names": allowed_names,
        "requestheader-username-headers": r#"["X-Other-User", "X-Remote-User"]"#,
        "requestheader-uid-headers": r#"["X-Remote-Uid"]"#,
        "requestheader-group-headers": r#"["X-Remote-Group"]"#,
        "requestheader-extra-headers-prefix": r#"["X-Remote-Extra-"]"#,
    })
}

/// A cluster that knows the token `good`, allows only `alice`, and fails on the word `broken`.
struct Cluster {
    mock: Mock,
    config_map: Arc<Mutex<Value>>,
    auth: Arc<Auth>,
}

impl Cluster {
    async fn new(settings: Value) -> Self {
        let config_map = Arc::new(Mutex::new(settings));
        let data = config_map.clone();
        let mock = Mock::start(move |call| {
            let spec = &call.body["spec"];
            let status = match spec["token"].as_str().or(spec["user"].as_str()) {
                None => return (200, json!({"items": [{"data": *data.lock()}]})),
                Some("broken") => return (500, json!({})),
                Some("good") => json!({"authenticated": true, "user": {"username": "alice"}}),
                Some("alice") => json!({"allowed": true}),
                Some("torn") => json!({"allowed": true, "denied": true}),
                Some("garbled") => json!({"allowed": "yes", "authenticated": "yes"}),
                Some(_) => json!({"user": {}, "allowed": false, "reason": "no role"}),
            };
            (201, json!({"status": status}))
        })
        .await;
        let options = Options { cluster: Some(mock.client()), ..Options::default() };
        Self { auth: Arc::new(Auth::new(options).await.unwrap()), mock, config_map }
    }

    fn reviews(&self) -> Vec<Value> {
        let reviews = self.mock.calls().into_iter().filter(|call| call.method == "POST");
        reviews.map(|call| call.body["spec"].clone()).collect()
    }
}

fn named(name: &str) -> User {
    User { name: name.into(), ..User::default() }.authenticated()
}

#[tokio::test]
async fn an_open_server_takes_everybody_for_its_admin() {
    let auth = Auth::new(Options::default()).await.unwrap();
    assert!(auth.is_open() && !auth.wants_client_certificates());
    assert_eq!(
        bearer_of(&auth, "anything").await.unwrap().to_json(),
        json!({"username": "admin", "groups": ["system:masters", ALL]})
    );
}

#[tokio::test]
async fn static_tokens_are_required_and_allow_everything() {
    let tokens = file("abc,alice,\n");
    let token_file = Some(tokens.path().into());
    let options = Options { token_file, admin_token: Some("root".into()), ..Options::default() };
    let auth = Auth::new(options).await.unwrap();
    assert_eq!(bearer_of(&auth, "abc").await, Ok(named("alice")));
    assert_eq!(bearer_of(&auth, "root").await, Ok(User::admin()));
    assert_eq!(bearer_of(&auth, "ab").await, Err(Refusal::Unauthenticated));
    assert_eq!(caller(&auth, &Peer::default(), AS_ALICE).await, Err(Refusal::Unauthenticated));
    assert_eq!(auth.authorize(&named("alice"), &METRICS).await, Ok(()));
}

#[tokio::test]
async fn an_empty_file_opens_nothing() {
    let empty = file("");
    let path = || Some(empty.path().to_owned());
    let auth = Auth::new(Options { token_file: path(), ..Options::default() }).await.unwrap();
    assert!(!auth.is_open());
    assert_eq!(caller(&auth, &Peer::default(), &[]).await, Err(Refusal::Unauthenticated));

    let error = Auth::new(Options { client_ca_file: path(), ..Options::default() }).await.err();
    let expected = format!("{}: no PEM certificate found", empty.path().display());
    assert_eq!(error.unwrap().to_string(), expected);
}

#[tokio::test]
async fn a_client_certificate_names_its_subject() {
    let ca = TestCa::new();
    let bundle = file(&(TestCa::new().pem() + &ca.pem()));
    let client_ca_file = Some(bundle.path().into());
    let options =
        Options { client_ca_file, admin_token: Some("root".into()), ..Options::default() };
    let auth = Auth::new(options).await.unwrap();

    let bob = ca.issue_with("bob", |params| {
        params.distinguished_name.push(DnType::OrganizationName, "team");
        params.distinguished_name.push(DnType::from_oid(&[1, 3, 6, 1, 4, 1, 57683, 2]), "7");
    });
    let user = caller(&auth, &bob.peer(), AS_ALICE).await.unwrap();
    assert_eq!([user.name, user.uid, user.groups.join(" ")], ["bob", "7", &format!("team {ALL}")]);

    for refused in [
        TestCa::new().issue("bob"),
        ca.issue(""),
        ca.issue_with("bob", |params| params.not_after = rcgen::date_time_ymd(2000, 1, 1)),
        ca.issue_with("bob", |params| {
            params.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
        }),
    ] {
        let peer = refused.peer();
        assert_eq!(caller(&auth, &peer, &[]).await, Err(Refusal::Unauthenticated));
        let with_token = caller(&auth, &peer, &[("authorization", "Bearer root")]).await;
        assert_eq!(with_token, Ok(User::admin()));
    }
}

#[tokio::test]
async fn believes_headers_from_the_front_proxy_alone() {
    let ca = TestCa::new();
    for (allowed_names, peer, believed) in [
        (r#"["proxy"]"#, ca.issue("proxy").peer(), true),
        (r#"["proxy"]"#, ca.issue("other").peer(), false),
        (r#"["proxy"]"#, TestCa::new().issue("proxy").peer(), false),
        (r#"["proxy"]"#, Peer::default(), false),
        ("[]", ca.issue("other").peer(), true),
        ("[]", Peer::default(), false),
    ] {
        let cluster = Cluster::new(proxy_settings(&ca, allowed_names)).await;
        let expected = believed.then(|| named("alice")).ok_or(Refusal::Unauthenticated);
        assert_eq!(caller(&cluster.auth, &peer, AS_ALICE).await, expected);
        assert_eq!(caller(&cluster.auth, &peer, &[]).await, Err(Refusal::Unauthenticated));
    }
}

#[tokio::test]
async fn reads_the_front_proxys_headers() {
    let ca = TestCa::new();
    let (cluster, proxy) = (Cluster::new(proxy_settings(&ca, "")).await, ca.issue("proxy").peer());
    let everything = [
        ("x-other-user", ""),
        ("x-remote-user", "zoë"),
        ("x-remote-uid", "7"),
        ("x-remote-group", "a,b"),
        ("x-remote-group", ""),
        ("x-remote-group", ALL),
        ("X-Remote-Extra-Example.com%2FScopes", "1"),
        ("x-remote-extra-example.com%2fscopes", "2"),
    ];
    let extra = json!({"example.com/scopes": ["1", "2"]});
    for (headers, expected) in [
        (
            &everything[..],
            json!({"username": "zoë", "uid": "7", "groups": ["a,b", ALL], "extra": extra}),
        ),
        (&[("x-remote-user", "system:anonymous")], json!({"username": "system:anonymous"})),
        (
            &[("x-remote-user", "a"), ("x-remote-group", "system:unauthenticated")],
            json!({"username": "a", "groups": ["system:unauthenticated"]}),
        ),
    ] {
        assert_eq!(caller(&cluster.auth, &proxy, headers).await.unwrap().to_json(), expected);
    }
}

#[tokio::test]
async fn follows_the_config_map_on_open_connections() {
    let (old, new) = (TestCa::new(), TestCa::new());
    let peers = [old.issue("proxy").peer(), new.issue("proxy").peer()];
    let cluster = Cluster::new(Value::Null).await;
    let auth = cluster.auth.clone();
    tokio::spawn(async move { auth.follow().await });
    let believes = async |peer| caller(&cluster.auth, peer, AS_ALICE).await.is_ok();

    for (settings, expected) in [
        (proxy_settings(&old, "[]"), [true, false]),
        (proxy_settings(&new, "[]"), [false, true]),
        (proxy_settings(&new, "malformed"), [false, false]),
        (proxy_settings(&new, r#"["proxy"]"#), [false, true]),
        (Value::Null, [false, false]),
    ] {
        eventually(async || cluster.mock.is_watched()).await;
        *cluster.config_map.lock() = settings;
        cluster.mock.announce_change();
        eventually(async || [believes(&peers[0]).await, believes(&peers[1]).await] == expected)
            .await;
    }
}

#[tokio::test]
async fn does_not_start_without_the_config_map() {
    let mock = Mock::start(|_| (403, json!({"message": "no role"}))).await;
    let options = Options { cluster: Some(mock.client()), ..Options::default() };
    let error = Auth::new(options).await.err().unwrap().to_string();
    assert!(
        error.ends_with("extension-apiserver-authentication: 403 Forbidden: no role"),
        "{error}"
    );
}

#[tokio::test]
async fn the_cluster_reviews_tokens() {
    let cluster = Cluster::new(Value::Null).await;
    let unavailable = Err(Refusal::Unavailable("the cluster did not answer a TokenReview".into()));
    for (token, expected, reviews_so_far) in [
        ("good", Ok(named("alice")), 1),
        ("good", Ok(named("alice")), 1),
        ("bad", Err(Refusal::Unauthenticated), 2),
        ("broken", unavailable.clone(), 6),
        ("broken", unavailable.clone(), 10),
        ("garbled", unavailable, 11),
    ] {
        assert_eq!(bearer_of(&cluster.auth, token).await, expected, "{token}");
        assert_eq!(cluster.reviews().len(), reviews_so_far, "{token}");
    }
}

#[tokio::test]
async fn the_cluster_reviews_access() {
    let cluster = Cluster::new(Value::Null).await;
    let forbidden = |user, end| {
        Err(Refusal::Forbidden(format!(
            r#"forbidden: User "{user}" cannot get path "/metrics"{end}"#
        )))
    };
    let unavailable =
        Err(Refusal::Unavailable("the cluster did not answer a SubjectAccessReview".into()));
    for (user, expected, reviews_so_far) in [
        (User::admin(), Ok(()), 0),
        (named("alice"), Ok(()), 1),
        (named("alice"), Ok(()), 1),
        (User { uid: "another".into(), ..named("alice") }, Ok(()), 2),
        (named("guest"), forbidden("guest", ": no role"), 3),
        (named("torn"), forbidden("torn", ""), 4),
        (named("broken"), unavailable.clone(), 8),
        (named("garbled"), unavailable, 9),
    ] {
        assert_eq!(cluster.auth.authorize(&user, &METRICS).await, expected, "{user:?}");
        assert_eq!(cluster.reviews().len(), reviews_so_far, "{user:?}");
    }

    let [group, version, resource, subresource, namespace, name] = ["g", "v", "r", "s", "ns", "n"];
    let resource = ResourceAttributes { group, version, resource, subresource, namespace, name };
    let patch = Attributes { verb: "patch", resource: Some(resource), ..METRICS };
    cluster.auth.authorize(&named("alice"), &patch).await.unwrap();
    let reviews = cluster.reviews();
    assert_eq!(reviews[0]["nonResourceAttributes"], json!({"verb": "get", "path": "/metrics"}));
    assert_eq!(
        reviews[9],
        json!({"user": "alice", "uid": "", "groups": [ALL], "extra": {}, "resourceAttributes": {
            "verb": "patch", "group": "g", "version": "v", "resource": "r", "subresource": "s",
            "namespace": "ns", "name": "n",
        }})
    );
}
