//! The latest watch events in the encodings that take work, so that watchers share that work.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use apimachinery::codec::accept::Format;
use bytes::Bytes;
use parking_lot::Mutex;
use storage::Revision;

/// Of stored JSON. A watcher that is further behind encodes for itself.
const KEPT_BYTES: usize = 2 << 20;

/// One way in which a write shows to watchers.
#[derive(Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Encoding {
    pub api_version: String,
    pub schema_revision: Revision,
    /// To a selector that the object has left, an update is the deletion of what it was.
    pub is_deleted: bool,
    pub format: Format,
    /// That of `PartialObjectMetadata`, if only that is shown.
    pub meta_version: &'static str,
}

/// The write, the way, and the size of the stored JSON.
type Key = (Revision, Encoding, usize);

#[derive(Default)]
pub struct RecentEvents(Mutex<Kept>);

#[derive(Default)]
struct Kept {
    objects: BTreeMap<Key, Arc<OnceLock<Bytes>>>,
    bytes: usize,
}

impl RecentEvents {
    /// What `encode` gives for the object of an event. Only the first to ask runs it.
    pub fn encoded(&self, key: Key, encode: impl FnOnce() -> Bytes) -> Bytes {
        let slot = self.0.lock().slot(key);
        slot.get_or_init(encode).clone()
    }
}

impl Kept {
    fn slot(&mut self, key: Key) -> Arc<OnceLock<Bytes>> {
        let size = key.2;
        let slot = self.objects.entry(key).or_insert_with(|| {
            self.bytes += size;
            Arc::default()
        });
        let slot = slot.clone();
        while self.bytes > KEPT_BYTES
            && let Some(((.., size), _)) = self.objects.pop_first()
        {
            self.bytes -= size;
        }
        slot
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_event_is_encoded_once_for_each_encoding_until_it_is_old() {
        let events = RecentEvents::default();
        let ask = |revision, format, fresh: &'static str| {
            let encoding = Encoding { format, ..Encoding::default() };
            events.encoded((revision, encoding, KEPT_BYTES / 2), || fresh.into())
        };
        assert_eq!(ask(1, Format::Json, "a"), "a");
        assert_eq!(ask(1, Format::Protobuf, "b"), "b");
        assert_eq!(ask(1, Format::Json, "c"), "a");
        assert_eq!(ask(2, Format::Json, "d"), "d");
        assert_eq!(ask(1, Format::Json, "e"), "e");
        assert_eq!(ask(2, Format::Json, "f"), "d");
    }
}
