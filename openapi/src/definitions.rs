//! The custom kinds that are served from the start.

include!("generated_definitions.rs");

/// The CustomResourceDefinition of each file in `definitions/`, as JSON, with its defaults filled
/// in and no status.
pub fn custom_resource_definitions() -> &'static [&'static str] {
    EVERYWHERE
}

/// The same for `definitions/cluster/`: the kinds that only a live cluster has.
pub fn cluster_definitions() -> &'static [&'static str] {
    IN_A_CLUSTER
}

#[cfg(test)]
mod tests {
    use apimachinery::codec::yaml;
    use serde_json::Value;

    use super::*;
    use crate::builtin;

    fn definitions() -> impl Iterator<Item = Value> {
        let all = custom_resource_definitions().iter().chain(cluster_definitions());
        all.map(|text| serde_json::from_str(text).unwrap())
    }

    #[test]
    fn every_kind_is_embedded() {
        let kinds: Vec<_> = definitions().map(|d| d["spec"]["names"]["kind"].clone()).collect();
        let expected = [
            "AutoscalingGroup",
            "ClusterAutoscaler",
            "GCPManagedMachinePool",
            "MachineAutoscaler",
            "MachineSet",
            "Machine",
        ];
        assert_eq!(kinds, expected);
    }

    #[test]
    fn the_embedded_json_is_that_of_the_files() {
        let root = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("definitions");
        let mut files = Vec::new();
        for folder in [root.clone(), root.join("cluster")] {
            let paths = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
            let mut paths: Vec<_> = paths.filter(|path| path.is_file()).collect();
            paths.sort();
            files.extend(paths.iter().map(|path| std::fs::read(path).unwrap()));
        }
        let written = files.iter().map(|text| yaml::decode(text).unwrap().value);
        assert!(written.eq(definitions()), "run `cargo xtask definitions`");
    }

    #[test]
    fn no_keyword_is_misspelled_or_empty() {
        let crd = builtin::find("apiextensions.k8s.io/v1", "CustomResourceDefinition").unwrap();
        for definition in definitions() {
            let mut normalized = definition.clone();
            crd.normalize(&mut normalized).unwrap();
            assert_eq!(normalized["spec"], definition["spec"]);
        }
    }

    #[test]
    fn every_field_has_a_description() {
        fn check(schema: &Value, path: &str) {
            let holder = schema.get("items").unwrap_or(schema);
            for (name, field) in holder["properties"].as_object().into_iter().flatten() {
                let path = format!("{path}.{name}");
                // Kubernetes allows none on the root's metadata, and publishes its own.
                assert!(field["description"].is_string() || path == ".metadata", "{path}");
                check(field, &path);
            }
        }
        for definition in definitions() {
            check(&definition["spec"]["versions"][0]["schema"]["openAPIV3Schema"], "");
        }
    }
}
