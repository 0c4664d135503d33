//! An ordered set of entries with constant-time clones and logarithmic ranks.
//!
//! It is a copy-on-write B-tree whose branches know the sizes of their children. The persistent
//! maps on offer can only count a range by walking it, and every page of a list needs that count.

use std::mem;
use std::sync::Arc;

use crate::{Entry, Item};

const MAX_WIDTH: usize = 32;
const MIN_WIDTH: usize = MAX_WIDTH / 4;

pub(crate) struct Index<T> {
    root: Arc<Node<T>>,
}

enum Node<T> {
    Leaf(Vec<Slot<T>>),
    /// Never empty, and all children are of one height.
    Branch(Vec<Child<T>>),
}

pub(crate) struct Slot<T> {
    /// Those of its item, which would cost a cache miss to read there.
    pub(crate) marks: u64,
    pub(crate) entry: Arc<Entry<T>>,
}

struct Child<T> {
    first_key: Arc<str>,
    len: usize,
    node: Arc<Node<T>>,
}

impl<T: Item> Index<T> {
    /// Builds the index of entries with distinct keys, in any order.
    pub(crate) fn from_entries(mut entries: Vec<Arc<Entry<T>>>) -> Self {
        // With the keys side by side, a comparison needn't go through both entries.
        entries.sort_by_cached_key(|entry| entry.key.clone());
        let mut level = pack(entries.into_iter().map(Slot::new).collect(), Node::Leaf);
        while level.len() > 1 {
            level = pack(level, Node::Branch);
        }
        level.pop().map_or_else(Self::default, |only| Self { root: only.node })
    }

    /// Makes `entry` the version of `key`, or removes the key.
    pub(crate) fn set(&mut self, key: &str, entry: Option<Arc<Entry<T>>>) {
        let root = Arc::make_mut(&mut self.root);
        root.set(key, entry.map(Slot::new));
        if root.width() > MAX_WIDTH {
            let right = root.split();
            let left = mem::replace(root, Node::Leaf(Vec::new()));
            *root = Node::Branch([left, right].into_iter().filter_map(Child::new).collect());
        } else if let Node::Branch(children) = root
            && let [only] = children.as_slice()
        {
            self.root = only.node.clone();
        }
    }
}

impl<T> Index<T> {
    pub(crate) fn get(&self, key: &str) -> Option<&Arc<Entry<T>>> {
        let mut node = &*self.root;
        loop {
            match node {
                Node::Branch(children) => node = &children[child_for(children, key)].node,
                Node::Leaf(slots) => return search(slots, key).ok().map(|at| &slots[at].entry),
            }
        }
    }

    /// How many keys satisfy `is_before`, which must hold for a leading run of them.
    pub(crate) fn rank(&self, is_before: impl Fn(&str) -> bool) -> usize {
        let (mut node, mut rank) = (&*self.root, 0);
        loop {
            match node {
                Node::Branch(children) => {
                    let at = children[1..].partition_point(|child| is_before(&child.first_key));
                    rank += children[..at].iter().map(|child| child.len).sum::<usize>();
                    node = &children[at].node;
                }
                Node::Leaf(slots) => {
                    return rank + slots.partition_point(|slot| is_before(&slot.entry.key));
                }
            }
        }
    }

    /// The entries in key order, from the one at `rank`.
    pub(crate) fn iter_from(&self, mut rank: usize) -> impl Iterator<Item = &Slot<T>> {
        let leaves = std::iter::from_fn(move || {
            let slots = self.root.rest_of_leaf(rank)?;
            rank += slots.len();
            Some(slots)
        });
        leaves.flatten()
    }
}

impl<T> Node<T> {
    fn width(&self) -> usize {
        match self {
            Self::Leaf(slots) => slots.len(),
            Self::Branch(children) => children.len(),
        }
    }

    /// The entry at `rank` and those that follow it in its leaf.
    fn rest_of_leaf(&self, mut rank: usize) -> Option<&[Slot<T>]> {
        match self {
            Self::Leaf(slots) => slots.get(rank..).filter(|rest| !rest.is_empty()),
            Self::Branch(children) => {
                for child in children {
                    if rank < child.len {
                        return child.node.rest_of_leaf(rank);
                    }
                    rank -= child.len;
                }
                None
            }
        }
    }

    /// May leave this node too wide or too narrow, for its parent to mend.
    fn set(&mut self, key: &str, slot: Option<Slot<T>>) {
        match self {
            Self::Leaf(slots) => match (search(slots, key), slot) {
                (Ok(at), Some(slot)) => slots[at] = slot,
                (Ok(at), None) => drop(slots.remove(at)),
                (Err(at), Some(slot)) => slots.insert(at, slot),
                (Err(_), None) => {}
            },
            Self::Branch(children) => {
                let mut at = child_for(children, key);
                let mut node = children.remove(at).node;
                let changed = Arc::make_mut(&mut node);
                changed.set(key, slot);
                if changed.width() < MIN_WIDTH && !children.is_empty() {
                    if at < children.len() {
                        changed.append(Arc::unwrap_or_clone(children.remove(at).node));
                    } else {
                        at -= 1;
                        let left = Arc::unwrap_or_clone(children.remove(at).node);
                        let right = mem::replace(changed, left);
                        changed.append(right);
                    }
                }
                let right = (changed.width() > MAX_WIDTH).then(|| Arc::new(changed.split()));
                children.splice(at..at, [node].into_iter().chain(right).filter_map(Child::new));
            }
        }
    }

    fn split(&mut self) -> Self {
        match self {
            Self::Leaf(slots) => Self::Leaf(upper_half(slots)),
            Self::Branch(children) => Self::Branch(upper_half(children)),
        }
    }

    fn append(&mut self, right: Self) {
        match (self, right) {
            (Self::Leaf(slots), Self::Leaf(more)) => slots.extend(more),
            (Self::Branch(children), Self::Branch(more)) => children.extend(more),
            _ => unreachable!("siblings are of one height"),
        }
    }
}

impl<T: Item> Slot<T> {
    fn new(entry: Arc<Entry<T>>) -> Self {
        Self { marks: entry.item.marks(), entry }
    }
}

impl<T> Child<T> {
    /// `None` for an empty node.
    fn new(node: impl Into<Arc<Node<T>>>) -> Option<Self> {
        let node = node.into();
        let (first_key, len) = match &*node {
            Node::Leaf(slots) => (&slots.first()?.entry.key, slots.len()),
            Node::Branch(children) => {
                (&children.first()?.first_key, children.iter().map(|child| child.len).sum())
            }
        };
        Some(Self { first_key: first_key.clone(), len, node })
    }
}

fn search<T>(slots: &[Slot<T>], key: &str) -> Result<usize, usize> {
    slots.binary_search_by(|slot| (*slot.entry.key).cmp(key))
}

fn child_for<T>(children: &[Child<T>], key: &str) -> usize {
    children[1..].partition_point(|child| *child.first_key <= *key)
}

fn upper_half<P>(parts: &mut Vec<P>) -> Vec<P> {
    let upper = parts.split_off(parts.len() / 2);
    parts.shrink_to_fit();
    upper
}

/// Shares `parts` evenly among as few nodes as can hold them.
fn pack<P, T>(parts: Vec<P>, node: fn(Vec<P>) -> Node<T>) -> Vec<Child<T>> {
    let nodes = parts.len().div_ceil(MAX_WIDTH);
    let mut parts = parts.into_iter();
    let next = |nodes_left: usize| {
        let width = parts.len().div_ceil(nodes_left);
        Child::new(node(parts.by_ref().take(width).collect()))
    };
    (1..=nodes).rev().filter_map(next).collect()
}

impl<T> Default for Index<T> {
    fn default() -> Self {
        Self { root: Arc::new(Node::Leaf(Vec::new())) }
    }
}

// Deriving `Clone` would ask for `T: Clone`.

impl<T> Clone for Index<T> {
    fn clone(&self) -> Self {
        Self { root: self.root.clone() }
    }
}

impl<T> Clone for Node<T> {
    fn clone(&self) -> Self {
        match self {
            Self::Leaf(slots) => Self::Leaf(slots.clone()),
            Self::Branch(children) => Self::Branch(children.clone()),
        }
    }
}

impl<T> Clone for Slot<T> {
    fn clone(&self) -> Self {
        Self { marks: self.marks, entry: self.entry.clone() }
    }
}

impl<T> Clone for Child<T> {
    fn clone(&self) -> Self {
        Self { first_key: self.first_key.clone(), len: self.len, node: self.node.clone() }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;

    type Model = BTreeMap<Arc<str>, u64>;

    struct Marks(u64);

    impl Item for Marks {
        fn decode(_key: &str, _bytes: &[u8], revision: u64) -> Result<Self, String> {
            Ok(Self(revision))
        }

        fn size(&self) -> usize {
            0
        }

        fn marks(&self) -> u64 {
            self.0
        }
    }

    fn entry(key: &Arc<str>, revision: u64) -> Arc<Entry<Marks>> {
        Entry::decode(key.clone(), b"", revision).unwrap()
    }

    /// Checks the shape below `node` and returns its height.
    fn height(node: &Node<Marks>) -> usize {
        assert!(node.width() <= MAX_WIDTH);
        let Node::Branch(children) = node else { return 0 };
        assert!(children.iter().all(|child| child.node.width() >= MIN_WIDTH));
        let heights: Vec<_> = children.iter().map(|child| height(&child.node)).collect();
        assert!(heights.len() > 1 && heights.iter().all(|height| *height == heights[0]));
        heights[0] + 1
    }

    fn check(index: &Index<Marks>, model: &Model) {
        height(&index.root);
        let found = index.iter_from(0).map(|slot| (&slot.entry.key, &slot.marks));
        assert!(found.eq(model));
        for (rank, (key, revision)) in model.iter().enumerate() {
            assert_eq!(index.get(key).unwrap().revision, *revision);
            assert!(index.get(&format!("{key}!")).is_none());
            assert_eq!(index.rank(|other| *other < **key), rank);
            assert_eq!(index.iter_from(rank).next().unwrap().entry.key, *key);
        }
        assert_eq!(index.rank(|_| true), model.len());
    }

    #[test]
    fn every_version_matches_a_map_while_it_grows_and_empties() {
        let mut random = fastrand::Rng::with_seed(1);
        let (mut index, mut model, mut versions) = (Index::default(), Model::new(), Vec::new());
        for percent_inserted in [90, 50, 10, 80, 0, 0, 0] {
            for revision in 0..12_000 {
                let key: Arc<str> = random.u32(..3_000).to_string().into();
                let inserted = random.u8(..100) < percent_inserted;
                index.set(&key, inserted.then(|| entry(&key, revision)));
                match inserted {
                    true => model.insert(key, revision),
                    false => model.remove(&key),
                };
                if revision % 3_000 == 0 {
                    versions.push((index.clone(), model.clone()));
                }
            }
        }
        assert!(versions.iter().any(|(index, _)| height(&index.root) == 2));
        assert!(model.is_empty());
        versions.push((index, model));
        versions.iter().for_each(|(index, model)| check(index, model));
    }

    #[test]
    fn a_marked_scan_gives_the_entries_that_have_every_mark() {
        let entries = (0..16).map(|marks| entry(&format!("a/{marks:02}").into(), marks));
        let snapshot = crate::Snapshot::new(16, entries.chain([entry(&"b".into(), 5)]).collect());
        let marked = |after| snapshot.scan_marked("a/", after, 0b101).map(|entry| entry.revision);
        assert!(marked(None).eq([5, 7, 13, 15]));
        assert!(marked(Some("a/07")).eq([13, 15]));
    }

    #[test]
    fn builds_from_unordered_entries() {
        for len in [0, 1, 32, 33, 1_024, 1_025] {
            let model: Model = (0..len).map(|n| (n.to_string().into(), n)).collect();
            let entries = model.iter().rev().map(|(key, revision)| entry(key, *revision));
            check(&Index::from_entries(entries.collect()), &model);
        }
    }
}
