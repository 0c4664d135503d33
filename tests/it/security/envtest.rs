//! The program under the names that envtest and fabric8 launch. `examples/testing` has those two.

use std::fs;
use std::net::TcpListener;
use std::process::{Output, Stdio};

use rcgen::DnType;
use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};
use tokio::process::{Child, Command};

use super::Files;
use super::https::Https;
use crate::ca::TestCa;
use crate::support::{Client, eventually, patiently, run};

async fn assets() -> Files {
    let files = Files::new();
    let exit = run(&["envtest", &files.path("bin")], b"").await;
    assert_eq!(exit.stdout, files.path("bin") + "\n", "{exit:?}");
    files
}

fn program(files: &Files, name: &str, flags: &str) -> Command {
    let mut command = Command::new(files.path(&format!("bin/{name}")));
    command.args(flags.split_whitespace()).current_dir(files.path("")).kill_on_drop(true);
    command
}

async fn output(mut command: Command) -> (Option<i32>, String) {
    let Output { status, stdout, stderr } = patiently("an exit", command.output()).await.unwrap();
    (status.code(), String::from_utf8([stdout, stderr].concat()).unwrap())
}

/// A loopback address whose port no other test is given meanwhile, where the system has several.
fn free_address() -> String {
    let listener = TcpListener::bind("127.0.0.16:0").or_else(|_| TcpListener::bind("127.0.0.1:0"));
    listener.unwrap().local_addr().unwrap().to_string()
}

/// Returns the server's `host:port` once it is ready.
async fn launch(command: &mut Command) -> (Child, String) {
    let mut child = command.stderr(Stdio::piped()).spawn().unwrap();
    let mut log = BufReader::new(child.stderr.take().unwrap()).lines();
    let line = patiently("the server's start", log.next_line()).await.unwrap().unwrap();
    let (_, address) = line.split_once("ready at https://").unwrap_or_else(|| panic!("{line}"));
    (child, address.into())
}

#[tokio::test]
async fn the_folder_can_be_filled_again_but_real_programs_stay() {
    let files = assets().await;
    assert!(run(&["envtest", &files.path("bin")], b"").await.status.success());
    let real = files.write("etcd", "real");
    let exit = run(&["envtest", &files.path("")], b"").await;
    assert!(exit.stderr.contains("etcd exists and is not a link"), "{exit:?}");
    assert_eq!(fs::read_to_string(real).unwrap(), "real");
}

#[tokio::test]
async fn help_lists_flags_and_what_is_unsupported_is_refused_by_name() {
    let files = assets().await;
    let (code, help) = output(program(&files, "kube-apiserver", "--help")).await;
    assert_eq!(code, Some(0));
    assert!(help.contains("\n  --secure-port\n") && !help.contains("insecure-port"), "{help}");

    for (name, flags, named) in [
        ("kube-apiserver", "--v=4 --oidc-issuer-url x --typo", "--oidc-issuer-url, --typo"),
        ("kube-apiserver", "--authorization-mode=Node,RBAC", "--authorization-mode=Node"),
        ("kube-apiserver", "--feature-gates A=true", "--feature-gates=A=true"),
        ("kube-apiserver", "--allow-privileged=false", "--allow-privileged=false"),
        (
            "kube-apiserver",
            "--enable-admission-plugins=Priority,AlwaysDeny",
            "--enable-admission-plugins=AlwaysDeny",
        ),
        (
            "kube-apiserver",
            "--feature-gates=WatchList=true,ImageVolume=true",
            "--feature-gates=ImageVolume=true",
        ),
        ("kube-apiserver", "--feature-gates=WatchList=false", "--feature-gates=WatchList=false"),
        ("kube-apiserver", "--disable-admission-plugins=Typo", "--disable-admission-plugins=Typo"),
        ("kube-apiserver", "--runtime-config=v1,api/all=true", "--runtime-config=api/all=true"),
        ("kube-apiserver", "--runtime-config=apps/v1=false", "--runtime-config=apps/v1=false"),
        ("kube-apiserver", "--emulated-version=1.33", "--emulated-version=1.33"),
        ("etcd", "-name a --cert-file=b", "--cert-file"),
    ] {
        let message = format!("error: autoscaling-apiserver as {name} does not support {named}\n");
        assert_eq!(output(program(&files, name, flags)).await, (Some(1), message));
    }
}

#[tokio::test]
async fn data_lasts_as_long_as_etcds_folder_and_the_environment_adds_to_the_server() {
    let (files, authority, etcd) = (assets().await, TestCa::new(), free_address());
    let serving = authority.issue("server");
    files.write("apiserver.crt", &serving.certificate);
    files.write("apiserver.key", &serving.key);
    files.write("ca.crt", &authority.pem());
    let anonymous = Https::trusting(&authority);
    let with = |pair| Https { identity: Some(pair), ..anonymous.clone() };
    let admin = with(authority.issue_with("admin", |it| {
        it.distinguished_name.push(DnType::OrganizationName, "system:masters");
    }));
    let flags = format!(
        "--etcd-servers http://{etcd} --cert-dir=. --secure-port=0 --allow-privileged \
         --client-ca-file ca.crt --authorization-mode=RBAC"
    );
    let status = async |client: &Https, address: &str, method, path| {
        let body = if method == "POST" { r#"{"metadata":{"name":"kept"}}"# } else { "" };
        client.send(address, method, path, body).await.unwrap().status()
    };

    let etcd_flags = format!("-data-dir data --listen-client-urls=http://{etcd}");
    let _etcd = program(&files, "etcd", &etcd_flags).spawn().unwrap();
    let (mut server, address) = launch(&mut program(&files, "kube-apiserver", &flags)).await;
    assert_eq!(status(&anonymous, &address, "GET", "/healthz").await, 200);
    assert_eq!(status(&anonymous, &address, "GET", "/api").await, 403);
    assert_eq!(status(&with(TestCa::new().issue("admin")), &address, "GET", "/api").await, 401);
    assert_eq!(status(&admin, &address, "POST", "/api/v1/namespaces").await, 201);
    assert_eq!(status(&admin, &address, "GET", "/fixture/requests").await, 404);
    let pid = Pid::from_raw(server.id().unwrap().try_into().unwrap()).unwrap();
    kill_process(pid, Signal::TERM).unwrap();
    assert!(patiently("the server's exit", server.wait()).await.unwrap().success());

    let mut again = program(&files, "kube-apiserver", &flags);
    again.env("AUTOSCALING_APISERVER_FIXTURE", "true");
    again.env("AUTOSCALING_APISERVER_GARBAGE_COLLECTION", "1");
    let (mut server, address) = launch(&mut again).await;
    assert_eq!(status(&admin, &address, "GET", "/fixture/requests").await, 200);
    assert_eq!(status(&admin, &address, "DELETE", "/api/v1/namespaces/kept").await, 200);
    eventually("the namespace is gone", async || {
        (status(&admin, &address, "GET", "/api/v1/namespaces/kept").await == 404).then_some(())
    })
    .await;
    assert_eq!(status(&admin, &address, "POST", "/api/v1/namespaces").await, 201);
    server.kill().await.unwrap();

    fs::remove_dir_all(files.path("data")).unwrap();
    let (_server, address) = launch(again.env("AUTOSCALING_APISERVER_PROFILE", "cluster")).await;
    assert_eq!(status(&admin, &address, "GET", "/api/v1/namespaces/kept").await, 404);
    assert_eq!(status(&admin, &address, "GET", "/apis/machine.openshift.io").await, 200);
}

/// A server with `flags`, and what an administrator is told for each of some creates.
async fn answers_with(flags: &str, creates: &[(&str, &'static str)]) -> Vec<Value> {
    let (files, authority, etcd) = (assets().await, TestCa::new(), free_address());
    let serving = authority.issue("server");
    files.write("apiserver.crt", &serving.certificate);
    files.write("apiserver.key", &serving.key);
    files.write("tokens.csv", "root,admin,1,system:masters\n");
    let _etcd =
        program(&files, "etcd", &format!("--listen-client-urls=http://{etcd}")).spawn().unwrap();
    let flags = format!(
        "--etcd-servers=http://{etcd} --cert-dir=. --secure-port=0 --token-auth-file=tokens.csv \
         {flags}"
    );
    let (_server, address) = launch(&mut program(&files, "kube-apiserver", &flags)).await;
    let admin = Https { token: Some("root".into()), ..Https::trusting(&authority) };
    let mut answers = Vec::new();
    for (path, body) in creates {
        let answer = admin.send(&address, "POST", path, body).await.unwrap();
        answers.push(serde_json::from_slice(answer.body()).unwrap());
    }
    answers
}

#[tokio::test]
async fn a_disabled_plugin_does_not_run_and_the_others_do() {
    const POD: &str =
        r#"{"metadata":{"name":"a"},"spec":{"containers":[{"name":"a","image":"a"}]}}"#;
    const NAMED: &str = r#"{"metadata":{"name":"a"}}"#;
    let creates = [
        ("/api/v1/nodes", NAMED),
        ("/api/v1/namespaces/default/pods", POD),
        ("/api/v1/namespaces/absent/configmaps", NAMED),
        ("/api/v1/namespaces/absent/pods", POD),
    ];
    let harmless = "--feature-gates=kube:WatchList=true,ImageVolume=false,BtreeWatchCache=false \
                    --runtime-config=resource.k8s.io/v1,api/alpha=false,batch/v1beta1=false \
                    --disable-admission-plugins=NodeRestriction --emulated-version=1.34";
    let all = answers_with(harmless, &creates).await;
    assert_eq!(all[0]["spec"]["taints"][0]["key"], "node.kubernetes.io/not-ready");
    assert_eq!([&all[1]["code"], &all[2]["code"], &all[3]["code"]], [403, 404, 404]);

    let flags = "--disable-admission-plugins=ServiceAccount,TaintNodesByCondition \
                 --disable-admission-plugins=DefaultTolerationSeconds,NamespaceLifecycle";
    let some = answers_with(flags, &creates).await;
    assert_eq!(some[0]["spec"], json!({}));
    let pod = &some[1]["spec"];
    assert_eq!((&pod["tolerations"], &pod["priority"]), (&Value::Null, &json!(0)));
    assert_eq!(some[2]["kind"], "ConfigMap");
    let pod_security = r#"Internal error occurred: failed to lookup namespace "absent""#;
    assert_eq!(some[3]["message"], pod_security);
}

#[tokio::test]
async fn a_plugin_cannot_be_both_enabled_and_disabled() {
    let flags = "--enable-admission-plugins=Priority --disable-admission-plugins=Priority";
    let message = "error: the admission plugin Priority is both enabled and disabled\n";
    let files = assets().await;
    assert_eq!(output(program(&files, "kube-apiserver", flags)).await, (Some(1), message.into()));
}

#[tokio::test]
async fn it_ends_with_the_process_that_started_it() {
    let (files, address) = (assets().await, free_address());
    let script = format!("bin/etcd --listen-client-urls=http://{address} & wait");
    let mut parent = Command::new("sh");
    parent.args(["-c", &script]).current_dir(files.path("")).kill_on_drop(true);
    let mut parent = parent.stdout(Stdio::piped()).spawn().unwrap();
    let client = Client::new(&format!("http://{address}"));
    eventually("etcd is healthy", async || client.get("/health").try_send().await.ok())
        .await
        .expect(200);

    // The pipe closes when the last process that has it is gone.
    let mut shared = parent.stdout.take().unwrap();
    parent.kill().await.unwrap();
    patiently("the orphan's exit", shared.read_to_end(&mut Vec::new())).await.unwrap();
}
