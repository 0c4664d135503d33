//! A request's `timeout`.

use autoscaling_apiserver::{Fault, Fixture, Verb};
use serde_json::json;

use crate::support::Client;
use crate::support::objects::{AUTOSCALERS, autoscaler, autoscaler_path};

#[tokio::test]
async fn a_request_that_outlasts_its_timeout_gets_504_and_never_lands() {
    let server = Fixture::start().unwrap();
    let client = Client::new(server.url());
    server.add_fault(Fault::delay(std::time::Duration::from_secs(3600)).verb(Verb::Create));
    let status =
        client.post(&format!("{AUTOSCALERS}?timeout=20ms"), &autoscaler("a")).await.expect(504);
    let message = "Timeout: request did not complete within the allotted timeout";
    assert_eq!([&status["reason"], &status["message"]], ["Timeout", message]);
    assert_eq!(status["details"], json!({}));

    server.clear_faults();
    server.settle();
    client.get(&autoscaler_path("a")).await.expect(404);
}

#[tokio::test]
async fn neither_a_watch_nor_a_timeout_of_zero_is_cut_short() {
    let server = Fixture::start().unwrap();
    let client = Client::new(server.url());
    server.add_fault(Fault::delay(std::time::Duration::from_millis(20)));
    let mut watch = client.watch(&format!("{AUTOSCALERS}?watch=1&timeout=1ms")).await;
    client.post(&format!("{AUTOSCALERS}?timeout=0s"), &autoscaler("a")).await.expect(201);
    assert_eq!(watch.next().await.unwrap()["type"], "ADDED");
}
