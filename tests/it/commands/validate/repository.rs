//! `validate` and `--load` at the root of a repository.

use serde_json::{Value, json};

use crate::commands::succeeded;
use crate::support::objects::{items, name};
use crate::support::{Process, run};

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/data/validate/repository");

/// Each skipped document as `file reason`.
async fn skipped(arguments: &[&str]) -> Vec<String> {
    let output = succeeded(run(&[&["validate", "-o", "json"], arguments].concat(), b"").await);
    let report: Value = serde_json::from_str(&output).unwrap();
    let describe = |each: &Value| {
        let file = each["file"].as_str().unwrap().strip_prefix(ROOT).unwrap();
        format!("{} {}", &file[1..], each["reason"].as_str().unwrap())
    };
    report["skipped"].as_array().unwrap().iter().map(describe).collect()
}

#[tokio::test]
async fn what_is_no_whole_object_is_skipped_with_its_reason() {
    let expected = [
        "base/kustomization.yaml data",
        "base/settings.yaml unserved-kind",
        "chart/Chart.yaml helm-chart",
        "chart/templates/filled.yaml helm-chart",
        "chart/templates/plain.yaml helm-chart",
        "chart/values.yaml helm-chart",
        "misc/butane.yaml data",
        "misc/install-config.yaml data",
        "misc/playbook.yaml data",
        "misc/secret.enc.yaml encrypted",
        "overlay/alerts.yaml data",
        "overlay/patches/bounds.yaml patch",
        "overlay/remove.yaml patch",
    ];
    assert_eq!(skipped(&[ROOT]).await, expected);

    let exit = run(&["validate", ROOT, "--verbose"], b"").await;
    let lines: Vec<_> = exit.stderr.lines().collect();
    assert_eq!(
        lines[1],
        format!("{ROOT}/base/settings.yaml:6: skipped: object of an unserved kind (Route)")
    );
    let summary = [
        "skipped 1 object of an unserved kind, 4 parts of Helm charts, 2 kustomize patches, 5 data documents, 1 SOPS-encrypted document",
        "2 documents checked, 13 skipped: 0 faults, 0 warnings",
    ];
    assert_eq!(lines[expected.len()..], summary);
}

#[tokio::test]
async fn a_folder_inside_a_chart_or_an_overlay_is_skipped_too_and_that_is_a_warning() {
    let folders = [format!("{ROOT}/chart/templates"), format!("{ROOT}/overlay/patches")];
    assert_eq!(skipped(&[&folders[0], &folders[1]]).await.len(), 3);
    let exit = run(&["validate", &folders[0], "--warnings-as-errors"], b"").await;
    assert!(exit.stderr.contains("[nothing-checked]"), "{exit:?}");
    assert_eq!(exit.status.code(), Some(1));
}

#[tokio::test]
async fn a_file_that_is_named_is_always_checked() {
    for file in
        ["chart/templates/filled", "overlay/patches/bounds", "overlay/remove", "misc/butane"]
    {
        let path = format!("{ROOT}/{file}.yaml");
        let exit = run(&["validate", &path, "--exclude", "*.yaml"], b"").await;
        assert!(exit.stdout.starts_with(&path), "{exit:?}");
        assert_eq!(exit.status.code(), Some(1));
    }
}

#[tokio::test]
async fn a_glob_matches_files_and_folders_at_any_depth() {
    let whole_path = format!("{ROOT}/base");
    for (glob, count) in [
        ("misc", 4),
        ("./misc/", 4),
        ("*.enc.yaml", 1),
        ("templates/*", 2),
        ("chart/**", 5),
        ("**/patches/*.yaml", 1),
        ("chart/*.yaml", 2),
        (&whole_path, 2),
        ("validate/**", 0),
    ] {
        let skipped = skipped(&[ROOT, "--exclude", glob]).await;
        assert_eq!(skipped.iter().filter(|it| it.ends_with(" excluded")).count(), count, "{glob}");
    }
    assert_eq!(run(&["validate", ROOT, "--exclude", "[a"], b"").await.status.code(), Some(2));
}

#[tokio::test]
async fn load_takes_what_it_can_and_tells_of_the_rest_in_one_line() {
    for (flags, expected) in
        [(&[][..], &["plain", "settings"][..]), (&["--exclude", "chart"], &["settings"])]
    {
        let server = Process::start(&[&["--in-memory", "--load", ROOT], flags].concat()).await;
        let list = server.client.get("/api/v1/namespaces/default/configmaps").await.expect(200);
        assert_eq!(items(&list).iter().map(name).collect::<Vec<_>>(), expected);
        let log = server.log();
        let warnings: Vec<_> = log.lines().filter(|line| line.contains("WARN")).collect();
        assert!(matches!(warnings[..], [line] if line.contains("2 kustomize patches")), "{log}");
    }
}

#[tokio::test]
async fn load_names_both_places_of_an_object_that_is_defined_differently() {
    let map = |level| json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a"}, "data": {"level": level}});
    let input = format!("{}\n{}\n{}\n", map("info"), map("info"), map("debug"));
    let flags = ["--in-memory", "--load", "-"];
    let server = Process::start_with_input(&flags, Some(input.as_bytes())).await;
    let log = server.log();
    assert!(
        log.contains(r#"<stdin>:3: ConfigMap "a" is defined differently at <stdin>:1"#),
        "{log}"
    );
    assert_eq!(log.matches("WARN").count(), 1, "{log}");
    let stored = server.client.get("/api/v1/namespaces/default/configmaps/a").await.expect(200);
    assert_eq!(stored["data"]["level"], "info");
}

#[tokio::test]
async fn load_lists_every_invalid_document_and_makes_no_store_if_one_cannot_be_read() {
    let bad = "{apiVersion: v1, kind: ConfigMap, metadata: {name: A}}";
    let input = format!("--- {bad}\n---\na: b: c\n--- {bad}\n");
    let folder = tempfile::tempdir().unwrap();
    let data = folder.path().join("data");
    let flags = ["--listen", "127.0.0.1:0", "--data-dir", data.to_str().unwrap(), "--load", "-"];
    let exit = run(&flags, input.as_bytes()).await;
    let places: Vec<_> = exit.stderr.lines().map(|line| line.split(": ").nth(1).unwrap()).collect();
    assert_eq!(places, ["<stdin>:1", "<stdin>:3", "<stdin>:4"], "{exit:?}");
    assert_eq!((exit.status.code(), data.exists()), (Some(1), false));
}

#[tokio::test]
async fn many_files_are_all_checked_and_reported_in_order() {
    let folder = tempfile::tempdir().unwrap();
    let path = |number: usize| folder.path().join(format!("{number:03}.yaml"));
    for number in 0..300 {
        let name = if number % 100 == 99 { "A" } else { "a" };
        let map = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}});
        std::fs::write(path(number), map.to_string()).unwrap();
    }
    let exit = run(&["validate", folder.path().to_str().unwrap()], b"").await;
    let files: Vec<_> = exit.stdout.lines().map(|line| line.split(':').next().unwrap()).collect();
    assert_eq!(files, [99, 199, 299].map(|number| path(number).display().to_string()));
    assert_eq!(exit.stderr, "300 documents checked, 0 skipped: 3 faults, 0 warnings\n");
}

#[tokio::test]
async fn what_kustomize_fills_in_is_no_fault() {
    let resources = json!({"requests": {"cpu": "$(CPU)", "memory": "$(UNDECLARED)"}});
    let env_from = json!([{"secretRef": {"name": "$(SECRET)"}}]);
    let container = json!({"name": "a", "image": "a", "resources": resources, "envFrom": env_from});
    let pod = json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "a"}, "spec": {"containers": [container]}});
    let binding = json!({
        "apiVersion": "rbac.authorization.k8s.io/v1",
        "kind": "ClusterRoleBinding",
        "metadata": {"name": "a"},
        "roleRef": {"kind": "ClusterRole", "name": "view"},
        "subjects": [{"kind": "ServiceAccount", "name": "a"}],
    });
    let vars = json!([{"name": "CPU"}, {"name": "SECRET"}]);
    let kustomization = json!({"namespace": "a", "resources": ["a.yaml", "b.yaml"], "vars": vars});
    let folder = tempfile::tempdir().unwrap();
    for (name, value) in
        [("a", &pod), ("b", &binding), ("c", &binding), ("kustomization", &kustomization)]
    {
        std::fs::write(folder.path().join(format!("{name}.yaml")), value.to_string()).unwrap();
    }
    let root = folder.path().to_str().unwrap();
    let exit = run(&["validate", root, "--profile", "cluster"], b"").await;
    let faults =
        exit.stdout.lines().map(|line| line[root.len()..].rsplitn(2, ": ").last().unwrap());
    assert_eq!(
        faults.collect::<Vec<_>>(),
        [
            "/a.yaml:1: spec.containers[0].resources.requests.memory",
            "/c.yaml:1: subjects[0].namespace"
        ]
    );
}
