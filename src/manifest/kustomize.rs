//! What the kustomizations of a repository say about its other files.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use apimachinery::Object;
use serde::Deserialize;
use serde_json::Value;

use super::{Reason, parse, read_text};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Kustomization {
    namespace: Option<String>,
    resources: List<String>,
    patches: List<Patch>,
    patches_strategic_merge: List<Patch>,
    patches_json6902: List<Patch>,
    replacements: List<Replacement>,
    replicas: List<Target>,
    config_map_generator: List<Generator>,
    secret_generator: List<Generator>,
    helm_charts: List<Chart>,
}

/// A key that is left empty is null.
type List<T> = Option<Vec<T>>;

#[derive(Deserialize)]
#[serde(untagged)]
enum Patch {
    /// A path, or the patch itself.
    Short(String),
    Long {
        path: Option<String>,
        patch: Option<String>,
        target: Option<Target>,
    },
}

/// Both are regular expressions. What is absent matches everything.
#[derive(Clone, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(default)]
struct Target {
    kind: String,
    name: String,
}

#[derive(Deserialize)]
struct Replacement {
    path: Option<String>,
    targets: List<Selection>,
}

#[derive(Deserialize)]
struct Selection {
    select: Option<Target>,
}

#[derive(Deserialize)]
struct Generator {
    name: Option<String>,
    files: List<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Chart {
    values_file: Option<String>,
}

/// One or more kustomizations. Files are known by their names in their folders' real paths.
#[derive(Default)]
pub(super) struct Kustomized {
    roles: HashMap<PathBuf, Reason>,
    resources: HashSet<PathBuf>,
    /// The folders whose kustomization sets a namespace.
    relocating: HashSet<PathBuf>,
    targets: HashSet<Target>,
    /// The names of the ConfigMaps and Secrets that they make.
    pub generated: Vec<String>,
}

impl Kustomized {
    /// One that can't be read says nothing. If it is in a given folder, that is a fault of its own.
    pub fn read(path: &Path) -> Self {
        let mut this = Self::default();
        let text = read_text(path).map(|file| file.text).unwrap_or_default();
        let folder = path.parent().unwrap_or(path);
        for document in parse("", &text).into_iter().flatten() {
            this.add(folder, Kustomization::deserialize(document.value).unwrap_or_default());
        }
        this
    }

    fn add(&mut self, folder: &Path, file: Kustomization) {
        let locate = |name: &str| {
            let path = folder.join(name);
            match path.parent() {
                Some(parent) if parent == folder => Some(path),
                parent => Some(parent?.canonicalize().ok()?.join(path.file_name()?)),
            }
        };
        if file.namespace.is_some() {
            self.relocating.insert(folder.into());
        }
        self.resources.extend(file.resources.iter().flatten().filter_map(|name| locate(name)));

        let mut data = Vec::new();
        for Replacement { path, targets } in file.replacements.into_iter().flatten() {
            data.extend(path);
            targets.into_iter().flatten().flat_map(|each| each.select).for_each(|it| self.aim(it));
        }
        let generators = [file.config_map_generator, file.secret_generator].into_iter().flatten();
        for Generator { name, files } in generators.flatten() {
            self.generated.extend(name);
            data.extend(files.into_iter().flatten());
        }
        data.extend(file.helm_charts.into_iter().flatten().flat_map(|chart| chart.values_file));
        // A generator's file may be given as `key=path`.
        let data = data.iter().filter_map(|name| locate(name.rsplit('=').next()?));
        self.roles.extend(data.map(|path| (path, Reason::Data)));

        file.replicas.into_iter().flatten().for_each(|target| self.aim(target));
        let patches = [file.patches, file.patches_strategic_merge, file.patches_json6902];
        for patch in patches.into_iter().flatten().flatten() {
            let (path, text, target) = match patch {
                Patch::Short(text) if text.contains('\n') => (None, Some(text), None),
                Patch::Short(path) => (Some(path), None, None),
                Patch::Long { path, patch, target } => (path, patch, target),
            };
            self.roles
                .extend(path.and_then(|path| locate(&path)).map(|path| (path, Reason::Patch)));
            target.into_iter().for_each(|target| self.aim(target));
            let inline = parse("", &text.unwrap_or_default());
            inline.iter().flatten().for_each(|document| self.add_patch(&document.value));
        }
    }

    /// A pattern counts as matching everything, which can only make a rule keep quiet.
    fn aim(&mut self, Target { kind, name }: Target) {
        let literal = |text: String| match text.contains(['*', '+', '?', '|', '[', '(', '^', '$']) {
            true => String::new(),
            false => text,
        };
        self.targets.insert(Target { kind: literal(kind), name: literal(name) });
    }

    /// Notes the object that a strategic merge patch names.
    pub fn add_patch(&mut self, patch: &Value) {
        if !patch.kind().is_empty() {
            self.aim(Target { kind: patch.kind().into(), name: patch.name().into() });
        }
    }

    pub fn merge(mut self, other: Self) -> Self {
        self.roles.extend(other.roles);
        self.resources.extend(other.resources);
        self.relocating.extend(other.relocating);
        self.targets.extend(other.targets);
        self.generated.extend(other.generated);
        self
    }

    /// Why a file holds no whole objects. It does if any kustomization takes it as a resource.
    pub fn role(&self, file: &Path) -> Option<Reason> {
        self.roles.get(file).copied().filter(|_| !self.resources.contains(file))
    }

    pub fn relocates(&self, file: &Path) -> bool {
        !self.relocating.is_empty() && file.ancestors().any(|above| self.relocating.contains(above))
    }

    pub fn patches(&self, object: &Value) -> bool {
        let (kind, name) = (object.kind(), object.name());
        let is_aimed_at = |(kind, name): (&str, &str)| {
            self.targets.contains(&Target { kind: kind.into(), name: name.into() })
        };
        !self.targets.is_empty()
            && [(kind, name), (kind, ""), ("", name), ("", "")].into_iter().any(is_aimed_at)
    }
}
