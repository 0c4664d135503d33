//! The order of a merged list.

use std::collections::HashMap;

use apimachinery::go;
use serde_json::Value;

use super::PatchError;
use super::map::DIRECTIVE;
use crate::schema::Schema;

/// What tells the items of a list apart.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Identity<'s> {
    Itself,
    MergeKey(&'s str),
}

/// The first position of each identity in some list.
pub(super) type Ranks<'a> = HashMap<&'a Value, usize>;

impl<'s> Identity<'s> {
    pub(super) fn of_items(list: Option<&'s Schema>) -> Self {
        list.and_then(|list| list.patch_merge_key.as_deref()).map_or(Self::Itself, Self::MergeKey)
    }

    pub(super) fn of(self, item: &Value) -> Result<&Value, PatchError> {
        match (self, item) {
            (Self::Itself, _) => Ok(item),
            (Self::MergeKey(key), Value::Object(fields)) => {
                fields.get(key).ok_or_else(|| PatchError::no_merge_key(item, key))
            }
            _ => Err(PatchError::expected(go::MAP_TYPE, item)),
        }
    }

    pub(super) fn rank<'a>(
        self,
        items: impl IntoIterator<Item = &'a Value>,
    ) -> Result<Ranks<'a>, PatchError> {
        let mut ranks = Ranks::new();
        for (position, item) in items.into_iter().enumerate() {
            ranks.entry(self.of(item)?).or_insert(position);
        }
        Ok(ranks)
    }

    /// Checks that `order`, unless it is empty, names the items of `patch` in their order.
    pub(super) fn check_order(self, patch: &[Value], order: &[Value]) -> Result<(), PatchError> {
        if order.is_empty() {
            return Ok(());
        }
        let is_deletion = |item: &&Value| self != Self::Itself && item[DIRECTIVE] == "delete";
        let mut pending = patch.iter().filter(|item| !is_deletion(item)).peekable();
        for named in order {
            while pending.next_if(|item| item.get(DIRECTIVE).is_some()).is_some() {}
            let Some(item) = pending.peek() else { break };
            if self.of(item)? == self.of(named)? {
                pending.next();
            }
        }
        if pending.peek().is_none() {
            return Ok(());
        }
        let [patch, order] = [patch, order].map(|list| go::format_value(&list.into()));
        Err(PatchError::Failed(format!(
            "The order in patch list:\n{patch}\n doesn't match $setElementOrder list:\n{order}\n"
        )))
    }
}

/// Sorts the items that are `wanted` by that rank and the rest by their `live` rank. Each of the
/// rest then goes before the first wanted item that it came before in the live list.
pub(super) fn arrange(
    identity: Identity<'_>,
    items: Vec<Value>,
    wanted: &Ranks<'_>,
    live: &Ranks<'_>,
) -> Result<Vec<Value>, PatchError> {
    let mut arranged = Vec::with_capacity(items.len());
    let (mut named, mut rest) = (Vec::new(), Vec::new());
    for item in items {
        let id = identity.of(&item)?;
        let live_rank = live.get(id).copied();
        match wanted.get(id) {
            Some(&rank) => named.push((rank, live_rank, item)),
            None => rest.push((live_rank, item)),
        }
    }
    named.sort_by_key(|(rank, ..)| *rank);
    rest.sort_by_key(|(live_rank, _)| *live_rank);

    let mut rest = rest.into_iter().peekable();
    for (_, live_rank, item) in named {
        while let Some((_, earlier)) = rest.next_if(|(rank, _)| rank.is_some() && *rank < live_rank)
        {
            arranged.push(earlier);
        }
        arranged.push(item);
    }
    arranged.extend(rest.map(|(_, item)| item));
    Ok(arranged)
}
