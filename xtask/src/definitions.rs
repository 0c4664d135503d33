//! The bundled definitions as JSON, which a server reads much faster than YAML at its start.

use std::fs;

use crate::Result;

pub fn render() -> Result<String> {
    let (all, cluster) = (texts("openapi/definitions")?, texts("openapi/definitions/cluster")?);
    Ok(format!(
        "const EVERYWHERE: &[&str] = &[\n{all}];\nconst IN_A_CLUSTER: &[&str] = &[\n{cluster}];\n"
    ))
}

fn texts(folder: &str) -> Result<String> {
    let mut paths = Vec::new();
    for entry in fs::read_dir(folder)? {
        paths.push(entry?.path());
    }
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "yaml"));
    paths.sort();

    let mut texts = String::new();
    for path in paths {
        let definition: serde_json::Value = serde_saphyr::from_str(&fs::read_to_string(&path)?)
            .map_err(|error| format!("{}: {error}", path.display()))?;
        texts += &format!("{:?},\n", definition.to_string());
    }
    Ok(texts)
}
