//! What the kustomizations of a repository say about its other files.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use apimachinery::Object;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use super::{Caveats, Reason, dotted, parse, read_text};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Kustomization {
    kind: String,
    namespace: Option<String>,
    common_labels: Option<IgnoredAny>,
    labels: Option<IgnoredAny>,
    resources: List<String>,
    bases: List<String>,
    components: List<String>,
    vars: List<Variable>,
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
struct Variable {
    name: String,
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
    /// The resources of each folder's kustomization.
    includes: HashMap<PathBuf, Vec<PathBuf>>,
    /// The folders whose kustomization sets a namespace and, once finished, all that they include.
    relocated: HashSet<PathBuf>,
    /// The same, for labels.
    labelled: HashSet<PathBuf>,
    /// What is patched, and the text of its patches.
    targets: HashMap<Target, Arc<String>>,
    /// The names of their `vars`.
    variables: HashSet<String>,
    /// The names of the ConfigMaps and Secrets that they make.
    pub generated: Vec<String>,
}

impl Kustomized {
    /// One that can't be read says nothing. If it is in a given folder, that is a fault of its own.
    pub fn read(path: &Path) -> Self {
        let mut this = Self::default();
        let folder = path.parent().unwrap_or(path);
        for document in parse("", &text_of(path)).into_iter().flatten() {
            this.add(folder, Kustomization::deserialize(document.value).unwrap_or_default());
        }
        this
    }

    fn add(&mut self, folder: &Path, file: Kustomization) {
        let locate = |name: &str| {
            let path = folder.join(name);
            match path.parent().zip(path.file_name()) {
                Some((parent, _)) if parent == folder => Some(path),
                Some((parent, name)) => Some(parent.canonicalize().ok()?.join(name)),
                None => path.canonicalize().ok(),
            }
        };
        // A component is only ever used by another kustomization, which may set the namespace.
        let relocates = file.namespace.is_some() || file.kind == "Component";
        self.relocated.extend(relocates.then(|| folder.into()));
        self.variables.extend(file.vars.into_iter().flatten().map(|each| each.name));
        self.labelled.extend(file.common_labels.or(file.labels).map(|_| folder.into()));
        let resources =
            [file.resources, file.bases, file.components].into_iter().flatten().flatten();
        let resources: Vec<_> = resources.filter_map(|name| locate(&name)).collect();
        self.resources.extend(resources.iter().cloned());
        self.includes.insert(folder.into(), resources);

        let mut data = Vec::new();
        for Replacement { path, targets } in file.replacements.into_iter().flatten() {
            data.extend(path);
            let selected = targets.into_iter().flatten().flat_map(|each| each.select);
            selected.for_each(|target| self.aim(target, ""));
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

        file.replicas.into_iter().flatten().for_each(|target| self.aim(target, ""));
        let patches = [file.patches, file.patches_strategic_merge, file.patches_json6902];
        for patch in patches.into_iter().flatten().flatten() {
            let (path, text, target) = match patch {
                Patch::Short(text) if text.contains('\n') => (None, Some(text), None),
                Patch::Short(path) => (Some(path), None, None),
                Patch::Long { path, patch, target } => (path, patch, target),
            };
            let path = path.and_then(|path| locate(&path));
            let text = text.or_else(|| path.as_deref().map(text_of)).unwrap_or_default();
            self.roles.extend(path.map(|path| (path, Reason::Patch)));
            match target {
                Some(target) => self.aim(target, &text),
                None => parse("", &text).iter().flatten().for_each(|it| self.add_patch(&it.value)),
            }
        }
    }

    /// A pattern counts as matching everything, which can only make a rule keep quiet.
    fn aim(&mut self, Target { kind, name }: Target, patch: &str) {
        let literal = |text: String| match text.contains(['*', '+', '?', '|', '[', '(', '^', '$']) {
            true => String::new(),
            false => text,
        };
        let target = Target { kind: literal(kind), name: literal(name) };
        Arc::make_mut(self.targets.entry(target).or_default()).push_str(patch);
    }

    /// Notes the object that a strategic merge patch names.
    fn add_patch(&mut self, patch: &Value) {
        if !patch.kind().is_empty() {
            let target = Target { kind: patch.kind().into(), name: patch.name().into() };
            self.aim(target, &patch.to_string());
        }
    }

    /// Puts them together, and hands down what an overlay does to its bases.
    pub fn join(all: Vec<Self>) -> Self {
        let mut this = Self::default();
        for other in all {
            this.roles.extend(other.roles);
            this.resources.extend(other.resources);
            this.includes.extend(other.includes);
            this.relocated.extend(other.relocated);
            this.labelled.extend(other.labelled);
            this.generated.extend(other.generated);
            this.variables.extend(other.variables);
            other.targets.into_iter().for_each(|(target, patches)| this.aim(target, &patches));
        }
        for reached in [&mut this.relocated, &mut this.labelled] {
            let mut pending = Vec::from_iter(reached.iter().cloned());
            while let Some(folder) = pending.pop() {
                let included = this.includes.get(&folder).into_iter().flatten();
                pending.extend(included.filter(|path| reached.insert(path.into())).cloned());
            }
        }
        this
    }

    /// Why a file holds no whole objects. It does if any kustomization takes it as a resource.
    pub fn role(&self, file: &Path) -> Option<Reason> {
        self.roles.get(file).copied().filter(|_| !self.resources.contains(file))
    }

    /// What they may do to an object of a file.
    pub fn caveats(&self, file: &Path, object: &Value) -> Caveats {
        let (kind, name) = (object.kind(), object.name());
        let targets = [(kind, name), (kind, ""), ("", name), ("", "")];
        let patches = targets.into_iter().filter_map(|(kind, name)| {
            self.targets.get(&Target { kind: kind.into(), name: name.into() }).cloned()
        });
        let mut variables = Vec::new();
        if !self.variables.is_empty() {
            self.find_variables(object, "", &mut variables);
        }
        Caveats {
            variables,
            relocated: self.relocated.contains(file),
            labelled: self.labelled.contains(file),
            patches: patches.collect(),
            unknown: Vec::new(),
        }
    }

    /// Adds the paths of the texts that have a `$(NAME)` which some kustomization declares.
    fn find_variables(&self, value: &Value, path: &str, found: &mut Vec<String>) {
        let mut enter = |step: &str, each| {
            self.find_variables(each, &format!("{path}{}.", dotted(step)), found);
        };
        match value {
            Value::Object(fields) => fields.iter().for_each(|(key, each)| enter(key, each)),
            Value::Array(items) => {
                items.iter().enumerate().for_each(|(index, each)| enter(&index.to_string(), each))
            }
            Value::String(text) => {
                let mut names = text.split("$(").skip(1).filter_map(|rest| rest.split_once(')'));
                if names.any(|(name, _)| self.variables.contains(name)) {
                    found.push(path.to_owned());
                }
            }
            _ => {}
        }
    }
}

/// A kustomization may name anything, and only a regular file is sure to end.
fn text_of(path: &Path) -> String {
    let file = path.is_file().then(|| read_text(path).ok()).flatten();
    file.map(|file| file.text).unwrap_or_default()
}
