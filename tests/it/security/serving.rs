//! Where the certificate comes from, and where the server may listen.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use hyper::Version;
use rustix::process::Signal;

use super::Files;
use super::https::Https;
use crate::ca::TestCa;
use crate::support::{Process, eventually, run};

#[tokio::test]
async fn the_kubeconfig_of_tls_is_private_and_outlives_a_restart() {
    let files = Files::new();
    let (data, kubeconfig) = (files.path("data"), files.write("kubeconfig", "an older one"));
    let flags =
        ["--tls", "--data-dir", &data, "--kubeconfig-out", &kubeconfig, "--log-level", "debug"];
    Process::start(&flags).await.stop(Signal::TERM).await;
    let client = Https::from_kubeconfig(&kubeconfig);
    for path in [&kubeconfig, &files.path("data/tls/credentials.json")] {
        assert_eq!(fs::metadata(path).unwrap().permissions().mode() & 0o777, 0o600, "{path}");
    }

    let server = Process::start(&flags).await;
    assert!(server.url.starts_with("https://127.0.0.1:"));
    for (http2, version) in [(false, Version::HTTP_11), (true, Version::HTTP_2)] {
        let client = Https { http2, ..client.clone() };
        assert_eq!(client.get(&server, "/version").await.unwrap().version(), version);
        assert_eq!(client.who_am_i(&server).await.unwrap()["username"], "admin");
        assert_eq!(Https { token: None, ..client }.who_am_i(&server).await, Err(401));
    }
    let log = server.stop(Signal::TERM).await.stderr;
    assert!(!log.contains(&client.token.unwrap()) && !log.contains("PRIVATE KEY"), "{log}");
}

#[tokio::test]
async fn a_rotated_certificate_is_served_without_a_restart() {
    let (files, old, new) = (Files::new(), TestCa::new(), TestCa::new());
    let install = |authority: &TestCa| {
        let pair = authority.issue("server");
        (files.write("tls.crt", &pair.certificate), files.write("tls.key", &pair.key))
    };
    let (certificate, key) = install(&old);
    let flags = ["--in-memory", "--tls-cert-file", &certificate, "--tls-private-key-file", &key];
    let server = Process::start(&flags).await;
    let version = async |authority| Https::trusting(authority).get(&server, "/version").await;
    assert_eq!(version(&old).await.unwrap().status(), 200);
    assert!(version(&new).await.is_err());

    install(&new);
    eventually("the new certificate is served", async || version(&new).await.ok()).await;
    assert!(version(&old).await.is_err());
}

/// Runs a server that stops as soon as it is ready.
async fn start_and_stop(address: &str, flags: &[&str]) -> (Option<i32>, String) {
    let common = ["--in-memory", "--exit-on-stdin-close", "--listen", address];
    let exit = run(&[&common, flags].concat(), b"").await;
    (exit.status.code(), exit.stderr)
}

#[tokio::test]
async fn listening_beyond_loopback_needs_tls_and_authentication() {
    let (files, pair) = (Files::new(), TestCa::new().issue("server"));
    let (certificate, key) = (files.write("crt", &pair.certificate), files.write("key", &pair.key));
    let tls = ["--tls-cert-file", &certificate, "--tls-private-key-file", &key];
    let tokens = ["--token-auth-file", &files.write("tokens", "secret,alice,1\n")];
    let refusal = "needs TLS and authentication";
    for (flags, code, message) in [
        (&[][..], 1, refusal),
        (&tls, 1, refusal),
        (&tokens, 1, refusal),
        (&[&tls[..], &tokens].concat(), 0, "ready"),
        (&["--tls"], 0, "ready"),
        (&["--insecure-allow-remote"], 0, "WARN --insecure-allow-remote"),
    ] {
        let (found, log) = start_and_stop("0.0.0.0:0", flags).await;
        assert!(found == Some(code) && log.contains(message), "{flags:?}: {log}");
    }
}

#[tokio::test]
async fn a_bad_file_stops_the_start_without_being_quoted() {
    let (files, pair) = (Files::new(), TestCa::new().issue("server"));
    let (certificate, bad) = (files.write("crt", &pair.certificate), files.write("bad", "hunter2"));
    let other_key = files.write("key", &TestCa::new().issue("other").key);
    for (flags, named) in [
        (&["--token-auth-file", &bad][..], &*bad),
        (&["--tls", "--client-ca-file", &bad], &bad),
        (&["--client-ca-file", &certificate], "needs TLS"),
        (&["--tls-cert-file", &certificate, "--tls-private-key-file", &bad], &bad),
        (&["--tls-cert-file", &certificate, "--tls-private-key-file", &other_key], &other_key),
    ] {
        let (code, log) = start_and_stop("127.0.0.1:0", flags).await;
        assert_eq!((code, log.lines().count()), (Some(1), 1), "{flags:?}: {log}");
        assert!(log.contains(named) && !log.contains("hunter2"), "{flags:?}: {log}");
    }
}
