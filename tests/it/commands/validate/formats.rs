//! What `validate` has for CI: its formats and its exit statuses.

use serde_json::{Value, json};

use super::validate;
use crate::commands::succeeded;
use crate::support::objects::{autoscaler, merged};
use crate::support::run;

fn unknown_field() -> [Value; 1] {
    [merged(autoscaler("a"), json!({"extra": 1}))]
}

#[tokio::test]
async fn a_warning_fails_only_on_request_and_unless_it_is_ignored() {
    for (flags, status) in [
        (&[][..], 0),
        (&["--warnings-as-errors"], 1),
        (&["--warnings-as-errors", "--ignore", "shared-target"], 1),
        (&["--warnings-as-errors", "--ignore", "shared-target,missing-target"], 0),
        (&["--ignore", "no-such-rule"], 2),
    ] {
        assert_eq!(
            validate(flags, &[autoscaler("a")]).await.status.code(),
            Some(status),
            "{flags:?}"
        );
    }
}

#[tokio::test]
async fn json_has_every_finding() {
    let exit = validate(&["-o", "json"], &unknown_field()).await;
    let missing = r#"no given file defines the target MachineSet "a" in the namespace default"#;
    let expected = json!({
        "checked": 1,
        "faults": [{"file": "<stdin>", "line": 1, "field": "extra", "message": "unknown field", "rule": "invalid"}],
        "warnings": [{"file": "<stdin>", "line": 1, "field": "spec.scaleTargetRef", "message": missing, "rule": "missing-target"}],
        "skipped": [],
    });
    assert_eq!(serde_json::from_str::<Value>(&exit.stdout).unwrap(), expected);
    assert_eq!(exit.status.code(), Some(1));
}

#[tokio::test]
async fn sarif_has_a_described_rule_and_a_uri_for_every_finding() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("a b#.yaml");
    std::fs::write(&file, unknown_field()[0].to_string()).unwrap();
    let exit = run(&["validate", file.to_str().unwrap(), "-o", "sarif"], b"").await;
    let log: Value = serde_json::from_str(&exit.stdout).unwrap();
    assert_eq!(log["version"], "2.1.0");
    let (results, rules) = (&log["runs"][0]["results"], &log["runs"][0]["tool"]["driver"]["rules"]);
    let results = results.as_array().unwrap();
    let kinds: Vec<_> = results.iter().map(|it| json!([it["ruleId"], it["level"]])).collect();
    assert_eq!(json!(kinds), json!([["invalid", "error"], ["missing-target", "warning"]]));
    for result in results {
        let place = &result["locations"][0]["physicalLocation"];
        let uri = place["artifactLocation"]["uri"].as_str().unwrap();
        assert!(uri.starts_with("file:///") && uri.ends_with("/a%20b%23.yaml"), "{uri}");
        assert_eq!(place["region"]["startLine"], 1);
        assert!(rules.as_array().unwrap().iter().any(|rule| rule["id"] == result["ruleId"]));
    }
}

#[tokio::test]
async fn sarif_doubles_the_braces_of_a_message() {
    let exit = validate(&["-o", "sarif"], &[merged(autoscaler("a"), json!({"{0}": 1}))]).await;
    let log: Value = serde_json::from_str(&exit.stdout).unwrap();
    assert_eq!(log["runs"][0]["results"][0]["message"]["text"], "{{0}}: unknown field");
}

#[tokio::test]
async fn the_manual_has_every_rule() {
    let log: Value =
        serde_json::from_str(&succeeded(validate(&["-o", "sarif"], &[]).await)).unwrap();
    for rule in log["runs"][0]["tool"]["driver"]["rules"].as_array().unwrap() {
        let name = format!("`{}`", rule["id"].as_str().unwrap());
        assert!(include_str!("../../../../docs/validate.md").contains(&name), "{name}");
    }
}
