use std::fs;

use serde_json::json;

use super::{Document, ReadError, parse, read};

/// Each document as `line value`, and each error as it displays.
fn summary(results: Vec<Result<Document, ReadError>>) -> Vec<String> {
    let describe = |result: Result<Document, ReadError>| match result {
        Ok(document) => {
            format!("{} {}", document.line, apimachinery::go::format_value(&document.value))
        }
        Err(error) => error.to_string(),
    };
    results.into_iter().map(describe).collect()
}

#[track_caller]
fn check(text: &str, expected: &[&str]) {
    assert_eq!(summary(parse("f", text)), expected);
}

fn documents(text: &str) -> Vec<Document> {
    parse("f", text).into_iter().map(Result::unwrap).collect()
}

#[test]
fn splits_documents_and_skips_empty_ones() {
    check("", &[]);
    check(
        "---\n# only\n---\n\n# c\na: 1\n--- # c\nb: 2\n---\nnull\n",
        &["6 map[a:1]", "8 map[b:2]"],
    );
    check("%YAML 1.1\n---\na: 1\n...\n--- {b: 2}", &["3 map[a:1]", "5 map[b:2]"]);
    check(
        "a: 1\n\u{feff}---\nb: 2\n---\n\u{feff}c: 3",
        &["1 map[a:1]", "3 map[b:2]", "5 map[c:3]"],
    );
    check("a: |-\n  ---\n", &["1 map[a:---]"]);
    check(
        "{\"a\":1}{\"b\":\"\\/\"}\n\n{\n\t\"c\": 3\n}\n",
        &["1 map[a:1]", "1 map[b:/]", "3 map[c:3]"],
    );
    check("{\"a\": 1} # c\n", &["1 map[a:1]"]);
}

#[test]
fn a_broken_document_hides_no_other() {
    check(
        "a: 1\n---\nb: c: d\n---\n- 1\n---\ne: {{ x }}\n---\nf: 2",
        &[
            "1 map[a:1]",
            "f:3: mapping values are not allowed in this context",
            "f:5: expected an object with keys and values, found a list",
            "f:7: a key cannot be a mapping or a list; is this an unrendered template?",
            "9 map[f:2]",
        ],
    );
    check(
        "{\"a\":1}\n{\"b\" 2}\n{\"c\":3}",
        &["1 map[a:1]", "f:2: invalid character '2' after object key", "3 map[c:3]"],
    );
}

#[test]
fn what_pasting_leaves_behind_is_named() {
    for (text, cause) in [
        ("---\na:\u{a0}1\nb: 2", "; line 2 has a no-break space (U+00A0)"),
        ("```yaml\na: 1\n```", "; line 1 has a Markdown fence"),
        ("// note\n{\"a\": 1}", "; line 1 has a // comment"),
    ] {
        let error = parse("f", text).remove(0).unwrap_err();
        assert!(error.message.ends_with(cause), "{error}");
    }
}

#[test]
fn text_after_a_document_is_not_dropped() {
    let results = parse("f", "  a: 1\nb: 2\n");
    assert!(matches!(results[..], [Err(ReadError { line: Some(2), .. })]), "{results:?}");
}

#[test]
fn lists_are_flattened() {
    check(
        "kind: List\nitems:\n- a: 1\n- kind: List\n  items:\n  - b: 2\n",
        &["3 map[a:1]", "6 map[b:2]"],
    );
    check("apiVersion: v1\nkind: PodList\nitems:\n- {}", &["4 map[apiVersion:v1 kind:Pod]"]);
    check("kind: List\nitems:\n", &[]);
    check("kind: List\nitems: 3\n", &["f:2: items: must be a list"]);
    check("kind: AllowList\n", &["1 map[kind:AllowList]"]);
}

#[test]
fn fields_have_lines() {
    let yaml = "---
metadata:
  labels:
    example.com/a: b
spec:
  gpus:
  - type: a
    min: 1
  - type: b
  properties:
    spec:
      type: x
";
    let document = &documents(yaml)[0];
    for (field, line) in [
        ("", 2),
        ("missing", 2),
        ("metadata.labels", 3),
        ("metadata.labels.example.com/a", 4),
        ("metadata.labels[example.com/a]", 4),
        ("spec.gpus[0].min", 8),
        ("spec.gpus[1].min", 9),
        ("spec.gpus[2]", 6),
        ("spec.properties[spec].type", 12),
    ] {
        assert_eq!(document.line_of(field), line, "{field}");
    }

    let json = "{}\n{\"kind\": \"List\", \"items\": [\n\t{},\n\t{\n\t\t\"a\":[\n1]}]}";
    let item = &documents(json)[2];
    assert_eq!(
        [item.line, item.line_of("a"), item.line_of("a[0]"), item.line_of("b")],
        [4, 5, 6, 4]
    );
}

#[test]
fn duplicates_have_paths_and_lines() {
    let duplicates = |text| documents(text).pop().unwrap().duplicates;
    assert_eq!(duplicates("---\na:\n  b: 1\n  b:\n    c: 2"), [("a.b".to_owned(), 4)]);
    assert_eq!(duplicates("{}\n{\"a\": 1,\n\"a\": 2}"), [("a".to_owned(), 3)]);
    assert_eq!(duplicates("kind: List\nitems:\n- {}\n- a: 1\n  a: 2"), [("a".to_owned(), 5)]);
    assert_eq!(duplicates("a: &a {x: 1}\nb: {<<: *a, x: 2}"), []);
}

#[test]
fn reads_files_as_windows_saves_them() {
    let folder = tempfile::tempdir().unwrap();
    let text = "\u{feff}a: |\r\n  é\r\n";
    fs::write(folder.path().join("1.yaml"), text).unwrap();
    let utf16: Vec<_> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    fs::write(folder.path().join("2.YML"), utf16).unwrap();
    fs::write(folder.path().join("3.yaml"), b"a: 1\nb: \xe9\n").unwrap();

    let read = read(&[folder.path().into()], &[]);
    let ([utf8, utf16], [latin1]) = (&read.documents[..], &read.faults[..]) else {
        panic!("{read:?}")
    };
    assert_eq!(utf8.value, json!({"a": "é\n"}));
    assert_eq!(utf16.value, json!({"a": "é\n"}));
    assert!(latin1.to_string().ends_with(":2: not valid UTF-8; save the file as UTF-8"));
}

#[test]
#[cfg(unix)]
fn walks_folders_in_name_order() {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path();
    for name in ["c.json", "a.yml", "b/x.yaml", ".git/x.yaml", ".hidden.yaml", "notes.txt"] {
        fs::create_dir_all(root.join(name).parent().unwrap()).unwrap();
        fs::write(root.join(name), format!("file: {name}")).unwrap();
    }
    std::os::unix::fs::symlink(root, root.join("b/loop")).unwrap();

    let read = read(&[root.into(), root.join("notes.txt"), root.join("missing")], &[]);
    assert!(matches!(read.faults[..], [ReadError { line: None, .. }]));
    let expected = ["a.yml", "b/x.yaml", "c.json", "notes.txt"].map(|n| format!("1 map[file:{n}]"));
    assert_eq!(summary(read.documents.into_iter().map(Ok).collect()), expected);
}

#[test]
fn an_error_stays_on_one_line() {
    assert_eq!(ReadError::new("a\nb", None, "c\u{1b}").to_string(), r"a\nb: c\u{1b}");
}
