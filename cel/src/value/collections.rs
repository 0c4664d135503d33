//! Lists and maps: those that are borrowed from JSON, and those that an expression builds.

use std::collections::HashMap;
use std::rc::Rc;

use serde_json::Value as Json;

use super::{Key, Outcome, Value};
use crate::declaration::{Declaration, Identity, Layout};
use crate::escape::unescape;
use crate::meter::{Fault, Meter, NO_OVERLOAD};

#[derive(Clone)]
pub enum List<'a> {
    Json(&'a [Json], &'a Declaration),
    Built(Rc<BuiltList<'a>>),
}

pub struct BuiltList<'a> {
    items: Vec<Value<'a>>,
    /// That of the declared list which this one extends.
    identity: &'a Identity,
    pub(super) depth: usize,
}

impl<'a> List<'a> {
    pub fn new(items: Vec<Value<'a>>, identity: &'a Identity) -> Self {
        let depth = items.iter().map(Value::depth).max().unwrap_or(0);
        Self::Built(Rc::new(BuiltList { items, identity, depth }))
    }

    pub fn identity(&self) -> &'a Identity {
        match self {
            Self::Json(_, Declaration { layout: Layout::List(_, identity), .. }) => identity,
            Self::Json(..) => &Identity::Position,
            Self::Built(built) => built.identity,
        }
    }

    /// Kubernetes has types of its own for declared lists and maps, which are stricter.
    pub fn is_declared(&self) -> bool {
        matches!(self, Self::Json(_, declaration) if !declaration.is_dynamic())
    }

    pub fn len(&self) -> usize {
        match self {
            Self::Json(items, _) => items.len(),
            Self::Built(built) => built.items.len(),
        }
    }

    pub fn get(&self, index: usize) -> Option<Outcome<'a>> {
        match self {
            Self::Json(items, of) => items.get(index).map(|item| Value::member(item, "", of)),
            Self::Built(built) => built.items.get(index).cloned().map(Ok),
        }
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = Outcome<'a>> {
        (0..self.len()).filter_map(|index| self.get(index))
    }
}

/// A map, or an object with named fields.
#[derive(Clone)]
pub enum Map<'a> {
    Json(&'a serde_json::Map<String, Json>, &'a Declaration),
    Built(Rc<Entries<'a>>),
}

/// The entries of a map that a rule builds, in the order of their making.
#[derive(Default)]
pub struct Entries<'a> {
    entries: Vec<(Value<'a>, Value<'a>)>,
    positions: HashMap<Key<'a>, usize>,
    pub(super) depth: usize,
}

impl<'a> Entries<'a> {
    /// Sets an entry, and says whether its key is new.
    pub fn insert(
        &mut self,
        key: Value<'a>,
        to: Value<'a>,
        meter: &mut Meter,
    ) -> Result<bool, Fault> {
        meter.build(4)?;
        self.depth = self.depth.max(key.depth()).max(to.depth());
        let end = self.entries.len();
        let position = *self.positions.entry(Key::of(&key, meter)?).or_insert(end);
        match self.entries.get_mut(position) {
            Some(entry) => entry.1 = to,
            None => self.entries.push((key, to)),
        }
        Ok(position == end)
    }
}

impl<'a> Map<'a> {
    /// See [`List::is_declared`].
    pub fn is_declared(&self) -> bool {
        matches!(self, Self::Json(_, declaration) if !declaration.is_dynamic())
    }

    pub fn len(&self) -> usize {
        match self {
            Self::Json(entries, _) => entries.len(),
            Self::Built(built) => built.entries.len(),
        }
    }

    pub fn get(&self, key: &Value<'a>, meter: &mut Meter) -> Result<Option<Value<'a>>, Fault> {
        match (self, key) {
            (Self::Built(built), _) => {
                let position = built.positions.get(&Key::of(key, meter)?);
                Ok(position.map(|position| built.entries[*position].1.clone()))
            }
            (Self::Json(entries, of), Value::Str(key)) => match &of.layout {
                Layout::Object(fields) => {
                    let found = unescape(key).and_then(|name| {
                        // A field that is null counts as absent.
                        entries.get(&*name).filter(|json| !json.is_null()).zip(fields.get(&*name))
                    });
                    found.map(|(json, field)| Value::declared(json, field)).transpose()
                }
                _ => entries.get(&**key).map(|json| Value::member(json, key, of)).transpose(),
            },
            _ if self.is_declared() => Err(NO_OVERLOAD),
            _ => Ok(None),
        }
    }

    /// Each key with its value.
    pub fn iter(&self) -> Box<dyn Iterator<Item = (Value<'a>, Outcome<'a>)> + '_> {
        match self {
            Self::Json(entries, of) => Box::new(
                entries
                    .iter()
                    .map(|(key, json)| (key.as_str().into(), Value::member(json, key, of))),
            ),
            Self::Built(built) => {
                Box::new(built.entries.iter().map(|(key, value)| (key.clone(), Ok(value.clone()))))
            }
        }
    }
}
