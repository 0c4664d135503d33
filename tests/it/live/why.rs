//! The command `why`.

use autoscaling_apiserver::{ClockMode, Fixture};

use super::{EXAMPLE, NODES, PODS, advance, manual, names, scale_web, start};
use crate::support::{Exit, Process, run};

async fn why(server: &Fixture, words: &[&str]) -> Exit {
    let kubeconfig = server.kubeconfig_path().unwrap().to_str().unwrap();
    run(&[&["why", "--kubeconfig", kubeconfig], words].concat(), b"").await
}

#[track_caller]
fn assert_says(exit: &Exit, status: i32, words: &str) {
    let said = if status == 0 { &exit.stdout } else { &exit.stderr };
    assert!(exit.status.code() == Some(status) && said.contains(words), "{exit:?}");
}

#[tokio::test]
async fn it_names_the_setting_and_the_timer() {
    let (server, client) = start(manual().load(EXAMPLE));
    scale_web(&client, 8).await.expect(200);
    advance(&client, 30).await;
    let pod = names(&client, PODS).await.remove(0);
    assert_says(&why(&server, &[&format!("pod/{pod}")]).await, 0, "provision-time decides");
    assert_says(&why(&server, &["MachineSets", "workers"]).await, 0, "workers");

    advance(&client, 400).await;
    scale_web(&client, 0).await.expect(200);
    advance(&client, 60).await;
    let node = names(&client, NODES).await.remove(0);
    assert_says(&why(&server, &[&format!("no/{node}")]).await, 0, "unneededTime");
}

#[tokio::test]
async fn it_needs_no_fixture() {
    let server = Process::start(&["--in-memory", "--profile", "cluster", "--load", EXAMPLE]).await;
    let exit = run(&["why", "--server", &server.url, "machineset/workers"], b"").await;
    assert_says(&exit, 0, "workers");
}

#[tokio::test]
async fn it_says_what_is_wrong_with_a_question() {
    let server = manual().clock(ClockMode::Real).tls(true).start().unwrap();
    let missing = why(&server, &["pod/a/../b", "-n", "shop"]).await;
    assert_says(&missing, 1, r#"there is no Pod "a/../b" in the namespace "shop""#);
    assert_says(&why(&server, &["job/a"]).await, 1, "is not pod/NAME");
    assert_says(&why(&Fixture::start().unwrap(), &["node/a"]).await, 1, "--profile cluster");
}
