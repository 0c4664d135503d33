//! A real kube-apiserver on loopback, from the programs on `PATH`.

use std::fs::{self, File};
use std::hash::{BuildHasher, RandomState};
use std::net::TcpListener;
use std::process::{Child, Command};
use std::thread::sleep;
use std::time::{Duration, Instant};

use serde::de::DeserializeOwned;
use tempfile::TempDir;

use crate::{Result, output};

const VERSION: &str = "v1.34.3";
const PATIENCE: Duration = Duration::from_secs(120);

pub struct Reference {
    url: String,
    token: String,
    programs: Vec<Child>,
    folder: TempDir,
}

impl Reference {
    pub fn start() -> Result<Self> {
        let version = String::from_utf8(output(Command::new("kube-apiserver").arg("--version"))?)?;
        if !version.contains(VERSION) {
            return Err(format!("kube-apiserver is {}, not {VERSION}", version.trim()).into());
        }
        let [client, peer, port] = free_ports()?;
        let [client, peer] = [client, peer].map(|port| format!("http://127.0.0.1:{port}"));
        let mut this = Self {
            url: format!("https://127.0.0.1:{port}"),
            token: format!("{:x}", RandomState::new().hash_one(port)),
            programs: Vec::new(),
            folder: TempDir::new()?,
        };
        let users = format!("{},admin,1,system:masters\n", this.token);
        fs::write(this.folder.path().join("tokens.csv"), users)?;
        this.spawn(&format!(
            "etcd --data-dir=etcd --listen-client-urls={client} --advertise-client-urls={client}
             --listen-peer-urls={peer} --initial-advertise-peer-urls={peer}
             --initial-cluster=default={peer}"
        ))?;
        // It makes its serving key first, so that one can sign tokens too.
        this.spawn(&format!(
            "kube-apiserver --etcd-servers={client} --bind-address=127.0.0.1 --secure-port={port}
             --advertise-address=127.0.0.1 --endpoint-reconciler-type=none --cert-dir=.
             --service-cluster-ip-range=10.0.0.0/24 --token-auth-file=tokens.csv
             --authorization-mode=RBAC --disable-admission-plugins=ServiceAccount
             --service-account-issuer=https://localhost --service-account-key-file=apiserver.key
             --service-account-signing-key-file=apiserver.key"
        ))?;
        this.wait_until_ready()?;
        Ok(this)
    }

    fn spawn(&mut self, line: &str) -> Result<()> {
        let words: Vec<_> = line.split_whitespace().collect();
        let log = File::create(self.folder.path().join(format!("{}.log", words[0])))?;
        let mut command = Command::new(words[0]);
        command.args(&words[1..]).current_dir(&self.folder).stdout(log.try_clone()?).stderr(log);
        let child = command.spawn().map_err(|error| format!("cannot run {}: {error}", words[0]))?;
        self.programs.push(child);
        Ok(())
    }

    fn wait_until_ready(&mut self) -> Result<()> {
        let deadline = Instant::now() + PATIENCE;
        while !self.curl("/readyz").output()?.status.success() {
            let ended = self.programs.iter_mut().any(|each| !matches!(each.try_wait(), Ok(None)));
            if ended || Instant::now() > deadline {
                let log = fs::read_to_string(self.folder.path().join("kube-apiserver.log"))?;
                return Err(format!("kube-apiserver did not become ready:\n{log}").into());
            }
            sleep(Duration::from_millis(200));
        }
        Ok(())
    }

    /// A request for `path`, to which more of curl's options can be added.
    pub fn curl(&self, path: &str) -> Command {
        let mut command = Command::new("curl");
        command.current_dir(&self.folder);
        command.args(["--silent", "--show-error", "--fail", "--noproxy", "*"]);
        command.args(["--cacert", "apiserver.crt", "--oauth2-bearer", &self.token]);
        command.arg(format!("{}{path}", self.url));
        command
    }

    pub fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T> {
        let answer = output(&mut self.curl(path))?;
        serde_json::from_slice(&answer).map_err(|error| format!("{path}: {error}").into())
    }
}

impl Drop for Reference {
    fn drop(&mut self) {
        for program in &mut self.programs {
            let _ = program.kill().and_then(|()| program.wait());
        }
    }
}

fn free_ports() -> Result<[u16; 3]> {
    let bind = || TcpListener::bind("127.0.0.1:0");
    let [a, b, c] = &[bind()?, bind()?, bind()?];
    Ok([a.local_addr()?.port(), b.local_addr()?.port(), c.local_addr()?.port()])
}
