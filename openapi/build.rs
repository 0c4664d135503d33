//! Turns the YAML in `definitions/` into JSON, which the server reads much faster at start.

use std::error::Error;
use std::path::Path;
use std::{env, fs};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=definitions");
    embed("definitions", "definitions.rs")?;
    embed("definitions/cluster", "cluster_definitions.rs")
}

fn embed(folder: &str, output: &str) -> Result<(), Box<dyn Error>> {
    let mut paths = Vec::new();
    for entry in fs::read_dir(folder)? {
        paths.push(entry?.path());
    }
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "yaml"));
    paths.sort();

    let mut texts = Vec::new();
    for path in paths {
        let definition: serde_json::Value = serde_saphyr::from_str(&fs::read_to_string(&path)?)
            .map_err(|error| format!("{}: {error}", path.display()))?;
        texts.push(definition.to_string());
    }
    fs::write(Path::new(&env::var("OUT_DIR")?).join(output), format!("&{texts:?}"))?;
    Ok(())
}
