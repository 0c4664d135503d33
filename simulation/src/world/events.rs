//! Events. Only a live cluster has them.

use rustc_hash::FxHashMap;
use serde_json::json;

use super::World;
use crate::api::{Refusal, Verb};
use crate::cluster::Stored;
use crate::kind::Kind;
use crate::objects::{Meta, ObjectReference};
use crate::time::Time;

/// The most Events of one reason at one instant. client-go, too, drops what overflows a queue of
/// this length.
const MOST_AT_ONCE: u32 = 1000;

#[derive(Clone, Copy)]
pub(crate) enum Event {
    Normal(&'static str),
    Warning(&'static str),
}

#[derive(Default)]
pub(crate) struct Recorder {
    instant: Time,
    by_reason: FxHashMap<&'static str, u32>,
    /// Tells apart the names of one instant's Events.
    sequence: u32,
}

impl World<'_> {
    pub fn event<T: Stored>(&mut self, about: &T, event: Event, message: impl FnOnce() -> String) {
        if self.is_live() {
            self.event_about(&ObjectReference::to(T::KIND, about.meta()), event, Box::new(message));
        }
    }

    /// Reports a refusal, unless it was reported the last time.
    pub fn report<T: Stored>(
        &mut self,
        about: &T,
        reason: &'static str,
        doing: &str,
        refusal: Refusal,
    ) -> Refusal {
        if !self.is_retry {
            self.event(about, Event::Warning(reason), || format!("{doing}: {refusal}"));
        }
        refusal
    }

    /// An Event that is refused is dropped.
    pub fn event_about(
        &mut self,
        about: &ObjectReference,
        event: Event,
        message: Box<dyn FnOnce() -> String + '_>,
    ) {
        let (now, manager) = (self.now, self.manager);
        let (kind, reason) = match event {
            Event::Normal(reason) => ("Normal", reason),
            Event::Warning(reason) => ("Warning", reason),
        };
        if self.recorder.instant != now {
            *self.recorder = Recorder { instant: now, ..Recorder::default() };
        }
        let count = self.recorder.by_reason.entry(reason).or_default();
        *count += 1;
        if *count > MOST_AT_ONCE || !self.is_live() {
            return;
        }
        let namespace =
            if about.namespace.is_empty() { "default".into() } else { about.namespace.clone() };
        let (meta, message) = (Meta::named(namespace, about.name.clone()), message());
        let stem = about.name[..about.name.floor_char_boundary(230)].trim_end_matches(['-', '.']);
        // A server that restarts on a stopped clock meets the names that it gave before.
        for skip in [1, 1, 16, 256, 4096, 65_536] {
            self.recorder.sequence += skip;
            let nanoseconds =
                i128::from(now.unix_millis()) * 1_000_000 + i128::from(self.recorder.sequence);
            let sent = self.send(Verb::Create, Kind::Event, &meta, None, || {
                json!({
                    "apiVersion": "v1",
                    "kind": "Event",
                    "metadata": {"name": format!("{stem}.{nanoseconds:x}"), "namespace": meta.namespace},
                    "involvedObject": about,
                    "type": kind,
                    "reason": reason,
                    "message": message,
                    "source": {"component": manager},
                    "reportingComponent": manager,
                    "firstTimestamp": now,
                    "lastTimestamp": now,
                    "count": 1,
                })
            });
            if !sent.is_err_and(|refusal| refusal.code == Refusal::CONFLICT) {
                return;
            }
        }
    }
}
