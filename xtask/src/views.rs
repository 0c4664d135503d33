//! Writes the declarations of `openapi::view`, a module for each Go package.

use std::collections::BTreeMap;
use std::fmt::Write;

use crate::Result;
use crate::facts::{Facts, GoType, Struct};

/// A schema has a model of its own, and holds itself.
const SCHEMA: &str = "JSONSchemaProps";
const RESERVED: [&str; 4] = ["type", "continue", "match", "ref"];
/// Runs of capitals that the rule in `snake_case` would cut in the wrong place.
const WORDS: [(&str, &str); 8] = [
    ("IPs", "Ips"),
    ("CIDRs", "Cidrs"),
    ("URLs", "Urls"),
    ("WWNs", "Wwns"),
    ("APIV3", "ApiV3"),
    ("CephFS", "Cephfs"),
    ("SELinux", "SeLinux"),
    ("WWIDs", "Wwids"),
];

/// The text of each file, by its name.
pub fn render(facts: &Facts) -> Result<BTreeMap<String, String>> {
    let mut modules = BTreeMap::<_, String>::new();
    let mut next_field = 0;
    for (index, t) in facts.structs.iter().enumerate() {
        let first_field = next_field;
        next_field += t.fields.len();
        if t.name == SCHEMA || t.listed_kind().is_some() {
            continue;
        }
        let out = modules.entry(t.module()).or_default();
        writeln!(out, "{0} {0}Mut {index} {{", t.name)?;
        for (id, field) in (first_field..).zip(&t.fields) {
            let view = view(&field.r#type, t, facts);
            let view = if field.pointer { format!("Opt<'a, {view}>") } else { view };
            writeln!(out, "    {} {id}: {view},", snake_case(&field.name))?;
        }
        out.push_str("}\n");
    }

    let list: String = modules.keys().map(|module| format!("pub mod {module};\n")).collect();
    let mut files = BTreeMap::from([("mod.rs".to_owned(), format!("\n{list}"))]);
    for (module, views) in modules {
        let text = format!("\nuse crate::view::prelude::*;\n\nviews! {{ 'a\n{views}}}\n");
        files.insert(format!("{module}.rs"), text);
    }
    Ok(files)
}

fn view(t: &GoType, owner: &Struct, facts: &Facts) -> String {
    let target = t.r#struct.as_ref().and_then(|name| facts.position(name));
    if let Some(target) = target.map(|index| &facts.structs[index]).filter(|t| t.name != SCHEMA) {
        return match target.package == owner.package {
            true => format!("{}<'a>", target.name),
            false => format!("super::{}::{}<'a>", target.module(), target.name),
        };
    }
    let leaf = match (t.kind.as_str(), t.name.as_str(), &t.member) {
        (_, "[]uint8", _) => "Bytes",
        ("slice", _, Some(item)) => return format!("List<'a, {}>", view(item, owner, facts)),
        ("map", _, Some(entry)) => return format!("Dict<'a, {}>", view(entry, owner, facts)),
        ("bool", ..) => "Bool",
        ("int32" | "int64", ..) => "Int",
        ("string", ..) => "Text",
        (_, "v1.Time" | "v1.MicroTime", _) => "Time",
        (_, "resource.Quantity", _) => "Amount",
        (_, "intstr.IntOrString", _) => "IntOrString",
        _ => "Json",
    };
    format!("{leaf}<'a>")
}

fn snake_case(name: &str) -> String {
    let name = WORDS.iter().fold(name.to_owned(), |name, (run, word)| name.replace(run, word));
    let letters: Vec<_> = name.chars().collect();
    let mut snake = String::new();
    for (index, letter) in letters.iter().enumerate() {
        let ends_run = letters.get(index + 1).is_some_and(char::is_ascii_lowercase);
        if index > 0 && letter.is_uppercase() && (ends_run || !letters[index - 1].is_uppercase()) {
            snake.push('_');
        }
        snake.push(letter.to_ascii_lowercase());
    }
    if RESERVED.contains(&snake.as_str()) { format!("r#{snake}") } else { snake }
}
