//! The server as a process: its output, its exits and its flags.

mod load;

use std::fs;

use kube::config::{KubeConfigOptions, Kubeconfig};
use rustix::process::Signal;
use tempfile::TempDir;

use crate::support::objects::{AUTOSCALERS, autoscaler, autoscaler_path, items, name};
use crate::support::{Exit, Process, run};

/// Asserts that a start failed with one line that names `cause`.
#[track_caller]
fn assert_refused(exit: &Exit, cause: &str) {
    assert!(exit.status.code().is_some_and(|code| code != 0), "{exit:?}");
    assert_eq!(exit.stdout, "");
    assert_eq!(exit.stderr.lines().count(), 1, "{exit:?}");
    assert!(exit.stderr.contains(cause), "{cause} is not named: {exit:?}");
}

#[tokio::test]
async fn the_url_is_the_only_output() {
    for flags in [&["--in-memory"][..], &["serve", "--in-memory"]] {
        let server = Process::start(flags).await;
        let port = server.url.strip_prefix("http://127.0.0.1:").unwrap();
        assert_ne!(port.parse::<u16>().unwrap(), 0);
        assert_eq!(server.client.get("/readyz").await.text(), "ok");
        server.client.post(AUTOSCALERS, &autoscaler("a")).await.expect(201);
        let exit = server.stop(Signal::TERM).await;
        assert_eq!(exit.stdout, "");
        assert!(exit.stderr.contains("kubectl "), "no line to paste: {exit:?}");
    }
}

#[tokio::test]
async fn the_usual_namespaces_exist_from_the_start() {
    let server = Process::start(&["--in-memory"]).await;
    let list = server.client.get("/api/v1/namespaces").await.expect(200);
    assert_eq!(
        items(&list).iter().map(name).collect::<Vec<_>>(),
        ["default", "kube-node-lease", "kube-public", "kube-system", "openshift-machine-api"]
    );
}

#[tokio::test]
async fn data_goes_to_the_working_folder_unless_in_memory() {
    for (flags, on_disk) in [(&[][..], true), (&["--in-memory"], false)] {
        let server = Process::start(flags).await;
        assert_eq!(server.folder().join("autoscaling-data").is_dir(), on_disk, "with {flags:?}");
    }
}

#[tokio::test]
async fn two_stores_are_refused() {
    let exit = run(&["--listen", "127.0.0.1:0", "--in-memory", "--data-dir", "data"], b"").await;
    assert!(!exit.status.success());
    assert!(exit.stderr.contains("--in-memory") && exit.stderr.contains("--data-dir"), "{exit:?}");
}

#[tokio::test]
async fn a_busy_port_is_refused() {
    let first = Process::start(&["--in-memory"]).await;
    assert_refused(&run(&["--listen", first.address()], b"").await, first.address());
}

#[tokio::test]
async fn a_locked_data_directory_is_refused() {
    let data = TempDir::new().unwrap();
    let data = data.path().to_str().unwrap();
    let first = Process::start(&["--data-dir", data]).await;
    assert_refused(&run(&["--listen", "127.0.0.1:0", "--data-dir", data], b"").await, data);
    first.client.post(AUTOSCALERS, &autoscaler("a")).await.expect(201);
}

#[tokio::test]
async fn a_signal_ends_watches_and_exits_cleanly() {
    for signal in [Signal::INT, Signal::TERM] {
        let data = TempDir::new().unwrap();
        let flags = ["--data-dir", data.path().to_str().unwrap()];
        let server = Process::start(&flags).await;
        let mut watch = server.client.watch(AUTOSCALERS).await;
        let created = server.client.post(AUTOSCALERS, &autoscaler("a")).await.expect(201);
        assert_eq!(watch.next().await.unwrap()["object"], created);

        let (exit, end) = tokio::join!(server.stop(signal), watch.next());
        assert_eq!(end, None);
        assert_eq!(exit.status.code(), Some(0), "{exit:?}");

        let server = Process::start(&flags).await;
        assert_eq!(server.client.get(&autoscaler_path("a")).await.expect(200), created);
    }
}

#[tokio::test]
async fn only_loopback_names_are_served() {
    let server = Process::start(&["--in-memory"]).await;
    for host in ["localhost", "localhost:8080", "LOCALHOST", "127.0.0.1:1", "[::1]:8080"] {
        server.client.get(AUTOSCALERS).header("host", host).await.expect(200);
    }
    for host in ["example.com", "localhost.example.com", "127.0.0.1.example.com:80", "192.0.2.1"] {
        let reply = server.client.post(AUTOSCALERS, &autoscaler("a")).header("host", host).await;
        assert!((400..500).contains(&reply.status), "{host} got {reply:?}");
        assert_eq!(reply.json()["kind"], "Status");
    }
    server.client.get(&autoscaler_path("a")).await.expect(404);
}

#[tokio::test]
async fn the_kubeconfig_is_ready_with_the_url() {
    let server = Process::start(&["--in-memory", "--kubeconfig-out", "kubeconfig"]).await;
    let text = fs::read_to_string(server.folder().join("kubeconfig")).unwrap();
    let kubeconfig = Kubeconfig::from_yaml(&text).unwrap();
    let options = KubeConfigOptions::default();
    let mut config = kube::Config::from_custom_kubeconfig(kubeconfig, &options).await.unwrap();
    assert_eq!(config.cluster_url.authority().unwrap(), server.address());

    // kube would send even a loopback request through the environment's proxy.
    config.proxy_url = None;
    let version = kube::Client::try_from(config).unwrap().apiserver_version().await.unwrap();
    assert!(version.git_version.starts_with("v1.34."), "{version:?}");
}
