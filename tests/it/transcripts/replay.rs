//! Runs one case against a server.

use std::collections::BTreeMap;
use std::sync::LazyLock;
use std::time::Duration;

use regex::{Captures, Regex};
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};
use tokio::time::{Instant, sleep};

use super::compare::differences;
use super::mask::{Masks, settle_order_of_causes};
use crate::support::{Client, Reply, objects};

const USER_AGENT: &str = "replay/1";
const EVENTUALLY: Duration = Duration::from_secs(10);
const DIFFERENCES_SHOWN: usize = 6;

static VARIABLE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\$\{([^}]+)\}").unwrap());
static WATCH: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"[?&]watch=(true|1)|/watch/").unwrap());

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Case {
    pub name: String,
    pub steps: Vec<Step>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Step {
    request: Request,
    response: Value,
    pick: Option<Vec<String>>,
    /// Only its status is compared.
    #[serde(default)]
    setup: bool,
    #[serde(default)]
    eventually: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Request {
    method: String,
    path: String,
    #[serde(default)]
    headers: BTreeMap<String, String>,
    /// Kept as written, because the order of keys decides the order of some messages.
    #[serde(default, deserialize_with = "even_null")]
    body: Option<Box<RawValue>>,
    text: Option<String>,
}

fn even_null<'de, D: serde::Deserializer<'de>>(body: D) -> Result<Option<Box<RawValue>>, D::Error> {
    Deserialize::deserialize(body).map(Some)
}

/// Replays `case` in a new namespace. The error describes the first step that differs.
pub async fn replay(client: &Client, case: &Case) -> Result<(), String> {
    let namespace = format!("case-{:010x}", fastrand::u64(..1 << 40));
    let creation = client.post("/api/v1/namespaces", &objects::namespace(&namespace));
    match creation.header("user-agent", USER_AGENT).try_send().await {
        Ok(reply) if reply.status == 201 => {}
        outcome => return Err(format!("creating its namespace: {outcome:?}")),
    }
    let mut run = Run { client, masks: Masks::new(&namespace), namespace, bodies: json!([]) };
    for (index, step) in case.steps.iter().enumerate() {
        let Request { method, path, .. } = &step.request;
        run.step(step).await.map_err(|why| format!("step {index}, {method} {path}\n  {why}"))?;
    }
    Ok(())
}

struct Run<'a> {
    client: &'a Client,
    namespace: String,
    masks: Masks,
    /// The unmasked answers so far, as an array.
    bodies: Value,
}

impl Run<'_> {
    async fn step(&mut self, step: &Step) -> Result<(), String> {
        if step.pick.as_ref().is_some_and(Vec::is_empty) {
            return Err("it picks no field: name some, or mark it as `setup`".into());
        }
        let deadline = Instant::now() + EVENTUALLY;
        loop {
            let mut response = self.send(&step.request).await?;
            settle_order_of_causes(&mut response["body"]);
            let body = response["body"].clone();
            if step.setup {
                response = json!({"status": response["status"]});
            } else if let Some(paths) = &step.pick {
                response["body"] = paths.iter().map(|path| (path, look_up(&body, path))).collect();
            }
            // An attempt that is thrown away must not use up placeholders' numbers.
            let mut masks = self.masks.clone();
            let mut found = differences(&step.response, &masks.apply(response));
            if found.is_empty() {
                self.masks = masks;
                self.bodies.as_array_mut().unwrap().push(body);
                return Ok(());
            }
            if !step.eventually || Instant::now() > deadline {
                found.truncate(DIFFERENCES_SHOWN);
                return Err(found.join("\n  "));
            }
            sleep(Duration::from_millis(50)).await;
        }
    }

    async fn send(&self, request: &Request) -> Result<Value, String> {
        let path = self.fill(&request.path);
        let mut sending = self.client.request(&request.method, &path);
        if !request.headers.contains_key("User-Agent") {
            sending = sending.header("user-agent", USER_AGENT);
        }
        for (name, value) in &request.headers {
            sending = sending.header(name, value);
        }
        if let Some(body) = request.text.as_deref().or(request.body.as_deref().map(RawValue::get)) {
            sending = sending.body(self.fill(body));
        }
        let reply = sending.try_send().await.map_err(|error| format!("{error:?}"))?;
        describe(&reply, WATCH.is_match(&path))
            .map_err(|error| format!("the answer is not JSON ({error}): {}", reply.text()))
    }

    fn fill(&self, text: &str) -> String {
        let value_of = |variable: &Captures| match &variable[1] {
            "ns" => self.namespace.clone(),
            path => match look_up(&self.bodies, path) {
                Value::String(text) => text,
                other => other.to_string(),
            },
        };
        VARIABLE.replace_all(text, value_of).into_owned()
    }
}

/// A reply in the shape of a step's `response`.
fn describe(reply: &Reply, is_watch: bool) -> serde_json::Result<Value> {
    // Headers are recorded as Latin-1.
    let header = |name| {
        let values = reply.headers.get_all(name).into_iter();
        values.map(|value| value.as_bytes().iter().copied().map(char::from).collect::<String>())
    };
    let content_type = header("content-type").next().unwrap_or_default();
    let media_type = content_type.split(';').next().unwrap_or_default();
    let text = reply.text();
    let body = match media_type {
        "application/json" if is_watch && reply.status == 200 => {
            text.lines().map(serde_json::from_str::<Value>).collect::<Result<_, _>>()?
        }
        "application/json" => serde_json::from_str(&text)?,
        _ => Value::String(text),
    };
    let mut response = json!({"status": reply.status, "type": media_type, "body": body});
    let mut warnings: Vec<String> = header("warning").collect();
    if !warnings.is_empty() {
        warnings.sort();
        response["warnings"] = warnings.into();
    }
    Ok(response)
}

/// The value at a dotted path, or null. A negative index counts from the end.
fn look_up(root: &Value, path: &str) -> Value {
    let found = path.split('.').try_fold(root, |value, key| match value {
        Value::Array(items) => match key.strip_prefix('-') {
            Some(back) => items.get(items.len().checked_sub(back.parse().ok()?)?),
            None => items.get(key.parse::<usize>().ok()?),
        },
        _ => value.get(key),
    });
    found.cloned().unwrap_or_default()
}
