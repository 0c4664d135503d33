//! An etcd of the test's own, started from `PATH` on loopback.

use std::fs;
use std::net::TcpListener;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use autoscaling_apiserver_storage::EtcdOptions;
use rustix::process::{Pid, Signal, kill_process};
use tempfile::TempDir;

use crate::ca::TestCa;
use crate::support::*;

pub struct Server {
    command: Command,
    process: Option<Child>,
    options: EtcdOptions,
    directory: TempDir,
}

/// A URL whose port was free a moment ago.
fn free_url(scheme: &str) -> String {
    format!("{scheme}://{}", TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap())
}

impl Server {
    pub async fn start() -> Self {
        Self::start_cluster(1).await.remove(0)
    }

    pub async fn start_cluster(size: usize) -> Vec<Self> {
        let peers: Vec<_> = (0..size).map(|_| free_url("http")).collect();
        let mut servers: Vec<_> = (0..size).map(|n| Self::member(n, &peers, "http")).collect();
        servers.iter_mut().for_each(Self::spawn);
        for server in &mut servers {
            server.until_ready().await;
        }
        servers
    }

    /// Serves TLS and asks for a client certificate.
    pub async fn start_with_tls() -> Self {
        let mut server = Self::member(0, &[free_url("http")], "https");
        let authority = TestCa::new();
        let pair = authority.issue("etcd");
        let mut file = |flag: &str, pem: String| {
            let path = server.directory.path().join(flag);
            fs::write(&path, pem).unwrap();
            server.command.arg(format!("--{flag}")).arg(&path);
            Some(path)
        };
        server.options.ca_file = file("trusted-ca-file", authority.pem());
        server.options.cert_file = file("cert-file", pair.certificate);
        server.options.key_file = file("key-file", pair.key);
        server.command.arg("--client-cert-auth");
        server.restart().await;
        server
    }

    fn member(n: usize, peers: &[String], scheme: &str) -> Self {
        let (directory, url) = (TempDir::new().unwrap(), free_url(scheme));
        let cluster: Vec<_> = (0..).zip(peers).map(|(n, peer)| format!("m{n}={peer}")).collect();
        let mut command = Command::new("etcd");
        command.arg("--data-dir").arg(directory.path().join("data"));
        command.args(["--name", &format!("m{n}"), "--initial-cluster", &cluster.join(",")]);
        command.args(["--listen-client-urls", &url, "--advertise-client-urls", &url]);
        command.args(["--listen-peer-urls", &peers[n], "--initial-advertise-peer-urls", &peers[n]]);
        command.args(["--heartbeat-interval", "20", "--election-timeout", "200"]);
        command.stdout(Stdio::null()).stderr(Stdio::null());
        let options =
            EtcdOptions { servers: vec![url], prefix: "/test".into(), ..Default::default() };
        Self { command, process: None, options, directory }
    }

    pub fn options(&self) -> EtcdOptions {
        self.options.clone()
    }

    pub async fn open(&self) -> Store {
        super::open(self.options()).await.unwrap()
    }

    /// A client that goes around the store.
    pub async fn client(&self) -> etcd_client::Client {
        etcd_client::Client::connect(&self.options.servers, None).await.unwrap()
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(self.process.as_ref().unwrap()), signal).unwrap();
    }

    pub fn kill(&mut self) {
        if let Some(mut process) = self.process.take() {
            process.kill().unwrap();
            process.wait().unwrap();
        }
    }

    pub async fn restart(&mut self) {
        self.kill();
        self.spawn();
        self.until_ready().await;
    }

    pub async fn restart_empty(&mut self) {
        self.kill();
        fs::remove_dir_all(self.directory.path().join("data")).unwrap();
        self.restart().await;
    }

    /// Takes a snapshot, for [`restore`](Self::restore).
    pub fn back_up(&self) {
        self.etcdctl(&["--endpoints", &self.options.servers[0], "snapshot", "save", "backup"]);
    }

    /// Stops, and puts the snapshot in place of the data.
    pub fn restore(&mut self) {
        self.kill();
        fs::remove_dir_all(self.directory.path().join("data")).unwrap();
        self.etcdctl(&["snapshot", "restore", "backup", "--data-dir", "data"]);
    }

    fn etcdctl(&self, arguments: &[&str]) {
        let output = Command::new("etcdctl").args(arguments).current_dir(&self.directory).output();
        assert!(output.as_ref().is_ok_and(|output| output.status.success()), "{output:?}");
    }

    pub async fn restart_with_quota(&mut self, bytes: usize) {
        self.command.arg(format!("--quota-backend-bytes={bytes}"));
        self.restart().await;
    }

    /// Restarts on another port, where the stores that are open don't find it. Given the URL
    /// that this returns, it comes back.
    pub async fn move_to(&mut self, url: Option<String>) -> String {
        let url = url.unwrap_or_else(|| free_url("http"));
        // The last of a repeated flag counts.
        self.command.args(["--listen-client-urls", &url, "--advertise-client-urls", &url]);
        let previous = std::mem::replace(&mut self.options.servers[0], url);
        self.restart().await;
        previous
    }

    pub fn spawn(&mut self) {
        self.process = Some(self.command.spawn().expect("these tests need `etcd` on PATH"));
    }

    async fn until_ready(&mut self) {
        while let Err(refusal) = super::open(self.options()).await {
            let exit = self.process.as_mut().unwrap().try_wait().unwrap();
            assert_eq!(exit, None, "{refusal}");
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.kill();
    }
}
