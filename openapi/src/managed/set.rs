//! Sets of field paths, and their wire form `FieldsV1`.

use std::collections::BTreeMap;

use serde_json::{Map, Value};

use super::element::{Element, Malformed};

/// A set of paths as a tree. Owning `a.b` does not imply owning `a`, nor the reverse.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct FieldSet<'a> {
    /// Whether the path to this node is itself in the set. Never true of an object's root.
    pub(super) member: bool,
    /// None of these is empty.
    children: BTreeMap<Element<'a>, FieldSet<'a>>,
}

impl<'a> FieldSet<'a> {
    /// The set of the empty path alone.
    pub(super) const fn leaf() -> Self {
        Self { member: true, children: BTreeMap::new() }
    }

    /// The set of one path of field names.
    pub(super) fn of_path(path: &[&'a str]) -> Self {
        path.iter().rfold(Self::leaf(), |child, name| {
            let mut parent = Self::default();
            parent.insert(Element::Field(name), child);
            parent
        })
    }

    pub(super) fn is_empty(&self) -> bool {
        !self.member && self.children.is_empty()
    }

    pub(super) fn has_children(&self) -> bool {
        !self.children.is_empty()
    }

    pub(super) fn child(&self, element: &Element<'a>) -> Option<&Self> {
        self.children.get(element)
    }

    /// The children, for changes that leave none of them empty.
    pub(super) fn children_mut(&mut self) -> impl Iterator<Item = (&Element<'a>, &mut Self)> {
        self.children.iter_mut()
    }

    pub(super) fn contains(&self, path: &[&'a str]) -> bool {
        let node = path.iter().try_fold(self, |set, name| set.child(&Element::Field(name)));
        node.is_some_and(|set| set.member)
    }

    /// Adds the paths of `child`, each with `element` before it.
    pub(super) fn insert(&mut self, element: Element<'a>, child: Self) {
        if !child.is_empty() {
            self.children.entry(element).or_default().unite(child);
        }
    }

    pub(super) fn unite(&mut self, other: Self) {
        self.member |= other.member;
        if self.children.is_empty() {
            self.children = other.children;
            return;
        }
        for (element, child) in other.children {
            self.insert(element, child);
        }
    }

    pub(super) fn subtract(&mut self, other: &FieldSet<'_>) {
        self.member &= !other.member;
        self.children.retain(|element, child| {
            if let Some(other) = other.child(element) {
                child.subtract(other);
            }
            !child.is_empty()
        });
    }

    pub(super) fn intersection(&self, other: &FieldSet<'_>) -> Self {
        let mut shared = Self { member: self.member && other.member, ..Self::default() };
        for (element, child) in &self.children {
            if let Some(other) = other.child(element) {
                shared.insert(element.clone(), child.intersection(other));
            }
        }
        shared
    }

    /// Removes `path`, but not the paths below it.
    pub(super) fn remove(&mut self, path: &[&'a str]) {
        self.edit(path, |set| set.member = false);
    }

    /// Removes `path` and the paths below it.
    pub(super) fn remove_tree(&mut self, path: &[&'a str]) {
        self.edit(path, |set| *set = Self::default());
    }

    fn edit(&mut self, path: &[&'a str], change: fn(&mut Self)) {
        let Some((name, rest)) = path.split_first() else { return change(self) };
        let element = Element::Field(name);
        if let Some(child) = self.children.get_mut(&element) {
            child.edit(rest, change);
            if child.is_empty() {
                self.children.remove(&element);
            }
        }
    }

    /// Every path as messages spell it, with a node's own children before their descendants.
    pub(super) fn paths(&self) -> Vec<String> {
        let mut paths = Vec::new();
        self.collect_paths("", &mut paths);
        paths
    }

    fn collect_paths(&self, prefix: &str, paths: &mut Vec<String>) {
        for (element, _) in self.children.iter().filter(|(_, child)| child.member) {
            paths.push(format!("{prefix}{element}"));
        }
        for (element, child) in self.children.iter().filter(|(_, child)| child.has_children()) {
            child.collect_paths(&format!("{prefix}{element}"), paths);
        }
    }

    /// Reads `FieldsV1`.
    pub(super) fn decode(fields: &'a Value) -> Result<Self, Malformed> {
        Ok(Self { member: false, ..Self::decode_node(fields)? })
    }

    fn decode_node(fields: &'a Value) -> Result<Self, Malformed> {
        let fields = match fields {
            Value::Object(fields) => fields,
            Value::Null => return Ok(Self::leaf()),
            _ => return Err(Malformed),
        };
        let mut set = Self::default();
        for (key, child) in fields {
            if key == "." {
                set.member = true;
            } else if let Some(element) = Element::decode(key)? {
                set.insert(element, Self::decode_node(child)?);
            }
        }
        set.member |= set.children.is_empty();
        Ok(set)
    }

    /// Writes `FieldsV1`.
    pub(super) fn encode(&self) -> Value {
        let mut fields = Map::new();
        if self.member && self.has_children() {
            fields.insert(".".to_owned(), Value::Object(Map::new()));
        }
        for (element, child) in &self.children {
            fields.insert(element.encode(), child.encode());
        }
        Value::Object(fields)
    }
}
