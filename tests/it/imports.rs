//! No two top-level modules of a crate import each other, however indirectly.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

/// Each top-level module with those that it names.
type Imports = BTreeMap<String, BTreeSet<String>>;

static COMMENT: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?m)^\s*//.*").unwrap());
static PATH: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\b(crate::|(?:super::)+)(\w+|\{[^;]*)").unwrap());
static INNER_BRACES: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"::\{[^{}]*\}").unwrap());
static REEXPORT: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?m)^pub use (?:self::|crate::)?(\w+)::([^;]*)").unwrap());

#[test]
fn no_crate_has_a_cycle() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let folders = fs::read_dir(root).unwrap().map(|entry| entry.unwrap().path());
    let sources: Vec<_> = folders.chain([root.into()]).map(|it| it.join("src")).collect();
    let sources: Vec<_> = sources.iter().filter(|source| source.is_dir()).collect();
    assert!(sources.len() > 4, "the workspace's crates were not found");
    let cycles: Vec<_> = sources
        .iter()
        .filter_map(|it| Some(format!("{}: {}", it.display(), cycle(&imports(it))?.join(" -> "))))
        .collect();
    assert!(cycles.is_empty(), "{}", cycles.join("\n"));
}

#[test]
fn a_cycle_is_found_however_it_is_spelled() {
    let source = tempfile::tempdir().unwrap();
    fs::create_dir(source.path().join("b")).unwrap();
    for (file, text) in [
        ("lib.rs", "pub use a::{Other, Thing};"),
        ("a.rs", "use super::{x::{c, d}, b};\n// crate::c"),
        ("b/inner.rs", "use super::a;\nfn f() { super::super::c::g() }"),
        ("c.rs", "use crate::Thing;"),
    ] {
        fs::write(source.path().join(file), text).unwrap();
    }
    assert_eq!(cycle(&imports(source.path())).unwrap(), ["a", "b", "c", "a"]);
}

fn imports(source: &Path) -> Imports {
    let root = fs::read_to_string(source.join("lib.rs")).unwrap_or_default();
    let mut homes = BTreeMap::new();
    for (_, [module, items]) in REEXPORT.captures_iter(&root).map(|found| found.extract()) {
        let items = items.split([',', '{', '}']).map(str::trim).filter(|item| !item.is_empty());
        homes.extend(items.map(|item| (item, module)));
    }

    let (mut imports, mut pending) = (Imports::new(), vec![source.to_owned()]);
    while let Some(path) = pending.pop() {
        let relative = path.strip_prefix(source).unwrap().with_extension("");
        let mut place: Vec<_> = relative.iter().map(|part| part.to_str().unwrap()).collect();
        place.retain(|part| *part != "mod");
        // Tests may use what lies above the code that they test.
        if place.contains(&"tests") || matches!(place[..], ["lib" | "main"]) {
            continue;
        } else if path.is_dir() {
            pending.extend(fs::read_dir(&path).unwrap().map(|entry| entry.unwrap().path()));
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            let names = names_from_root(&fs::read_to_string(&path).unwrap(), place.len());
            let modules = names.iter().map(|name| homes.get(&**name).copied().unwrap_or(name));
            let others = modules.filter(|module| *module != place[0]).map(String::from);
            imports.entry(place[0].into()).or_default().extend(others);
        }
    }
    imports
}

/// What a module that lies `depth` levels down names in its crate's root.
fn names_from_root(code: &str, depth: usize) -> Vec<String> {
    let code = code.split("#[cfg(test)]\nmod tests {").next().unwrap();
    let mut names = Vec::new();
    for found in PATH.captures_iter(&COMMENT.replace_all(code, "")) {
        let (start, mut rest) = (&found[1], found[2].to_owned());
        while INNER_BRACES.is_match(&rest) {
            rest = INNER_BRACES.replace_all(&rest, "").into_owned();
        }
        if start == "crate::" || start.matches("super").count() == depth {
            let paths = rest.split([',', '{', '}']).map(str::trim);
            names.extend(paths.filter_map(|path| path.split([':', ' ']).next()).map(String::from));
        }
    }
    names
}

fn cycle(imports: &Imports) -> Option<Vec<String>> {
    fn visit<'a>(
        module: &'a String,
        imports: &'a Imports,
        way: &mut Vec<String>,
        seen: &mut BTreeSet<&'a String>,
    ) -> Option<Vec<String>> {
        if let Some(start) = way.iter().position(|earlier| earlier == module) {
            return Some([&way[start..], std::slice::from_ref(module)].concat());
        }
        let next = imports.get(module).filter(|_| seen.insert(module))?;
        way.push(module.clone());
        let found = next.iter().find_map(|next| visit(next, imports, way, seen));
        way.pop();
        found
    }
    let mut seen = BTreeSet::new();
    imports.keys().find_map(|module| visit(module, imports, &mut Vec::new(), &mut seen))
}
