//! Finding the parts of a Pod that break a rule, and naming them as upstream's messages do.

use std::collections::BTreeSet;
use std::fmt::Display;

use openapi::view::core_v1::{Container, PodSpec, SecurityContext};
use openapi::view::prelude::*;

use crate::kinds::core::pod::parts::all_containers;

/// `"a", "b"`.
pub fn quoted(items: impl IntoIterator<Item = impl Display>) -> String {
    Vec::from_iter(items.into_iter().map(|item| format!("\"{item}\""))).join(", ")
}

pub fn plural(word: &str, count: usize) -> String {
    format!("{word}{}", if count == 1 { "" } else { "s" })
}

/// `volume "a"`, or `volumes "a", "b"`.
pub fn named(
    word: &str,
    names: impl IntoIterator<Item = impl Display, IntoIter: ExactSizeIterator>,
) -> String {
    let names = names.into_iter();
    format!("{} {}", plural(word, names.len()), quoted(names))
}

pub fn uses(count: usize) -> &'static str {
    if count == 1 { "uses" } else { "use" }
}

/// Who has set something that a rule forbids, and to which values.
#[derive(Default)]
pub struct Findings<'a> {
    pod: bool,
    pub containers: Vec<&'a str>,
    pub values: BTreeSet<String>,
}

impl<'a> Findings<'a> {
    /// `forbidden` gives the values of one container that break the rule.
    pub fn in_containers<V: IntoIterator<Item: Display>>(
        spec: PodSpec<'a>,
        forbidden: impl Fn(Container<'a>) -> V,
    ) -> Option<Self> {
        let mut findings = Self::default();
        for container in all_containers(spec) {
            if findings.add(forbidden(container)) {
                findings.containers.push(container.name().value());
            }
        }
        (!findings.containers.is_empty()).then_some(findings)
    }

    /// Looks at the security context of each container.
    pub fn in_contexts<V: IntoIterator<Item: Display>>(
        spec: PodSpec<'a>,
        forbidden: impl Fn(SecurityContext<'a>) -> V,
    ) -> Option<Self> {
        Self::in_containers(spec, |container| forbidden(container.security_context().or_zero()))
    }

    /// Looks at the Pod's own security context too, for a field that both have.
    pub fn in_pod<V: IntoIterator<Item: Display>>(
        spec: PodSpec<'a>,
        forbidden: impl Fn(SecurityContext<'a>) -> V,
    ) -> Option<Self> {
        let mut findings = Self::in_contexts(spec, &forbidden).unwrap_or_default();
        findings.pod = findings.add(forbidden(spec.security_context().or_zero().cast()));
        (!findings.values.is_empty()).then_some(findings)
    }

    fn add(&mut self, values: impl IntoIterator<Item: Display>) -> bool {
        let mut values = values.into_iter().map(|value| value.to_string()).peekable();
        let has_any = values.peek().is_some();
        self.values.extend(values);
        has_any
    }

    /// `pod and container "a"`, or a part of that.
    pub fn who(&self) -> String {
        match (self.pod, self.containers.is_empty()) {
            (false, true) => String::new(),
            (true, true) => "pod".into(),
            (true, false) => format!("pod and {}", named("container", &self.containers)),
            (false, false) => named("container", &self.containers),
        }
    }
}
