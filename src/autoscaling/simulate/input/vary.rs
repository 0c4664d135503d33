//! `--vary`: a field, and the values to try in it.

use std::str::FromStr;
use std::sync::Arc;

use apimachinery::Object as _;
use apimachinery::codec::yaml;
use serde_json::{Value, json};
use simulation::{Kind, keys};

use super::cluster::{Cluster, Key, Member};
use crate::autoscaling::simulate::words::some_of;
use crate::load;
use crate::manifest::Document;
use crate::registry::Registry;

const MOST_RUNS: usize = 256;
const FORM: &str = "expected KIND/NAME:PATH=A,B, as in ClusterAutoscaler/default:spec.scaleDown.unneededTime=2m,10m";
/// The fields of a `providerSpec` that say how large a Machine is.
const SIZE_FIELDS: [&str; 11] = [
    "instanceType",
    "vmSize",
    "machineType",
    "flavor",
    "profile",
    "numCPUs",
    "memoryMiB",
    "vcpuSockets",
    "vcpusPerSocket",
    "memorySize",
    "gpus",
];

#[derive(Clone, Debug)]
pub struct Axis {
    /// All that comes before the values, as it was written.
    pub label: String,
    kind: String,
    /// With or without a namespace, or `*` for all of the kind.
    name: String,
    path: Vec<Step>,
    values: Vec<String>,
}

#[derive(Clone, Debug, PartialEq)]
enum Step {
    Field(String),
    Index(usize),
}

/// One run's settings, and the objects that they change.
#[derive(Clone, Default)]
pub struct Variant {
    pub settings: Vec<(String, String)>,
    pub changed: Cluster,
}

/// Splits at each `separator` that isn't inside brackets, braces or double quotes.
fn split_outside(text: &str, separator: char) -> impl Iterator<Item = &str> {
    let (mut depth, mut is_quoted) = (0_usize, false);
    text.split(move |c| {
        match c {
            '"' => is_quoted = !is_quoted,
            '[' | '{' if !is_quoted => depth += 1,
            ']' | '}' if !is_quoted => depth = depth.saturating_sub(1),
            _ => {}
        }
        c == separator && depth == 0 && !is_quoted
    })
}

fn parse_path(mut text: &str) -> Option<Vec<Step>> {
    let mut path = Vec::new();
    while !text.is_empty() {
        text = text.strip_prefix('.').unwrap_or(text);
        let (step, rest) = if let Some(inside) = text.strip_prefix('[') {
            let (key, rest) = inside.split_once(']')?;
            // A shell takes the quotes away, unless the whole argument is quoted.
            (
                key.parse().map_or_else(
                    |_| Step::Field(key.trim_matches(['\'', '"']).to_owned()),
                    Step::Index,
                ),
                rest,
            )
        } else {
            let (key, rest) = text.split_at(text.find(['.', '[']).unwrap_or(text.len()));
            (Step::Field(key.to_owned()), rest)
        };
        path.push(Some(step).filter(|step| *step != Step::Field(String::new()))?);
        text = rest;
    }
    Some(path).filter(|path| (1..=32).contains(&path.len()))
}

impl FromStr for Axis {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let label = split_outside(text, '=').next().unwrap_or(text);
        let values = text[label.len()..].strip_prefix('=').ok_or(FORM)?;
        let (object, path) = label.split_once(':').ok_or(FORM)?;
        let (kind, name) = object.split_once('/').ok_or(FORM)?;
        let path = parse_path(path.trim())
            .ok_or_else(|| format!("{path:?} is not a path such as spec.a[0]['b.c/d']"))?;
        let values: Vec<_> =
            split_outside(values, ',').map(|value| value.trim().to_owned()).collect();
        if values.iter().any(String::is_empty) {
            return Err(format!("a value is empty; {FORM}"));
        }
        Ok(Self {
            label: label.to_owned(),
            kind: kind.to_owned(),
            name: name.to_owned(),
            path,
            values,
        })
    }
}

impl Axis {
    fn targets<'a>(&self, cluster: &'a Cluster) -> Result<Vec<&'a Key>, String> {
        let of_kind: Vec<_> = cluster.keys().filter(|key| key.is_of_kind(&self.kind)).collect();
        let full = |key: &Key| format!("{}/{}", key.namespace, key.name);
        let found: Vec<_> = of_kind
            .iter()
            .copied()
            .filter(|key| ["*", &key.name, &full(key)].contains(&&*self.name))
            .collect();
        match found.len() {
            0 if of_kind.is_empty() => Err(format!("no {} is simulated", self.kind)),
            0 => Err(format!(
                "no {} is named {}; there are {}",
                self.kind,
                self.name,
                some_of(of_kind.iter().map(|key| &key.name), of_kind.len())
            )),
            2.. if self.name != "*" => Err(format!(
                "the name is ambiguous: write one of {}",
                some_of(found.iter().map(|key| full(key)), found.len())
            )),
            _ => Ok(found),
        }
    }

    fn has_field(&self, names: &[&str]) -> bool {
        self.path.iter().any(|step| matches!(step, Step::Field(name) if names.contains(&&**name)))
    }

    /// `document`, with `value` at the path.
    fn edit(&self, key: &Key, document: &Document, value: Value) -> Result<Document, String> {
        let mut edited = document.clone();
        let mut place = &mut edited.value;
        for step in &self.path {
            place = match step {
                Step::Field(name) if place.is_object() || place.is_null() => {
                    let inner = &mut place[name];
                    // The schema requires these beside any other field of theirs.
                    match (key.kind, &**name) {
                        (Kind::ClusterAutoscaler, "scaleDown") if inner.is_null() => {
                            *inner = json!({"enabled": true})
                        }
                        (Kind::ClusterAutoscaler, "cores" | "memory") if inner.is_null() => {
                            *inner = json!({"min": 0})
                        }
                        _ => {}
                    }
                    inner
                }
                Step::Field(name) => {
                    return Err(format!("{key} has no object there to hold {name}"));
                }
                Step::Index(index) => place
                    .get_mut(index)
                    .ok_or_else(|| format!("{key} has no item {index} there"))?,
            };
        }
        let is_changed = std::mem::replace(place, value.clone()) != value;
        if is_changed && self.has_field(&["providerSpec"]) && self.has_field(&SIZE_FIELDS) {
            for annotation in keys::SIZE_ANNOTATIONS.into_iter().chain([keys::HOURLY_COST]) {
                edited.value.unset(&["metadata", "annotations", annotation]);
            }
        }
        Ok(edited)
    }

    /// The object with `text` at the path, as the first type that the API accepts there.
    async fn set(
        &self,
        registry: &Arc<Registry>,
        key: &Key,
        member: &Member,
        text: &str,
    ) -> Result<Member, String> {
        let typed =
            yaml::decode(text.as_bytes()).ok().map(|it| it.value).filter(|it| !it.is_null());
        let mut first_fault = None;
        for value in typed.into_iter().chain([json!(text), json!([text])]) {
            let mut checked =
                load::check(registry, vec![self.edit(key, &member.document, value)?].into()).await;
            match checked.accepted.pop() {
                Some(accepted) => return Member::new(key, accepted).map_err(|error| error.message),
                None => {
                    first_fault = first_fault.or(checked.faults.first().map(load::Finding::text))
                }
            }
        }
        Err(format!("with {text}, {key} is invalid: {}", first_fault.unwrap_or_default()))
    }

    async fn apply(
        &self,
        registry: &Arc<Registry>,
        cluster: &Cluster,
        variants: &[Variant],
    ) -> Result<Vec<Variant>, String> {
        if self.path.len() == 2
            && self.has_field(&["metadata"])
            && self.has_field(&["name", "namespace"])
        {
            return Err("a name or a namespace can't be varied".to_owned());
        }
        let (targets, mut changes_something) = (self.targets(cluster)?, false);
        let mut applied = Vec::new();
        for variant in variants {
            for value in &self.values {
                let mut variant = variant.clone();
                for key in targets.iter().copied() {
                    let before = variant.changed.get(key).unwrap_or(&cluster[key]);
                    let after = self.set(registry, key, before, value).await?;
                    changes_something |= !after.object.acts_like(&before.object);
                    variant.changed.insert(key.clone(), after);
                }
                variant.settings.push((self.label.clone(), value.clone()));
                applied.push(variant);
            }
        }
        if changes_something {
            Ok(applied)
        } else {
            Err("this changes nothing that the simulation reads".to_owned())
        }
    }
}

/// Every combination of the axes' values, with the last axis changing fastest.
pub async fn variants(
    registry: &Arc<Registry>,
    cluster: &Cluster,
    axes: &[Axis],
) -> Result<Vec<Variant>, String> {
    if axes.iter().map(|axis| axis.values.len()).fold(1, usize::saturating_mul) > MOST_RUNS {
        return Err(format!("--vary asks for more than the limit of {MOST_RUNS} runs"));
    }
    let mut variants = vec![Variant::default()];
    for (index, axis) in axes.iter().enumerate() {
        let is_same = |other: &Axis| {
            other.path == axis.path && other.targets(cluster) == axis.targets(cluster)
        };
        let applied = if axes[..index].iter().any(is_same) {
            Err("it is given twice".to_owned())
        } else {
            axis.apply(registry, cluster, &variants).await
        };
        variants = applied.map_err(|why| format!("--vary {}: {why}", axis.label))?;
    }
    Ok(variants)
}
