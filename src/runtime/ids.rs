//! Uids and the suffixes of generated names. Keys and tokens never come from here.

use std::collections::HashMap;

use apimachinery::time::Time;
use parking_lot::Mutex;
use ring::digest::{Context, SHA256};

use super::Clock;

/// No vowels, so no words.
const ALPHABET: &[u8] = b"bcdfghjklmnpqrstvwxz2456789";
const SUFFIX_LENGTH: usize = 5;
/// How many subjects are remembered while a clock stands still.
const MAX_SUBJECTS: usize = 1 << 20;

/// One server's source of identifiers.
pub struct Ids(Mutex<Source>);

#[derive(Clone)]
enum Source {
    Random(fastrand::Rng),
    Seeded(Seeded),
}

/// What a subject draws depends on the seed, on the time, and on how often that subject has drawn
/// at that time. So it doesn't matter how the writes of different objects interleave.
#[derive(Clone)]
struct Seeded {
    seed: u64,
    clock: Clock,
    instant: Time,
    draws: HashMap<u64, u64>,
}

/// The identifiers of one new thing.
pub struct Draw(fastrand::Rng);

/// A state of [`Ids`] to go back to.
pub struct Mark(Source);

impl Ids {
    /// The same each time. `start` counts the servers that have had the same data before.
    pub fn seeded(seed: u64, start: u64, clock: Clock) -> Self {
        let (seed, instant) = (mix(&[seed, start], &[]), clock.now());
        Self(Source::Seeded(Seeded { seed, clock, instant, draws: HashMap::new() }).into())
    }

    /// `subject` says what they are for, such as a resource, a namespace and a name.
    pub fn draw(&self, subject: &[&str]) -> Draw {
        Draw(match &mut *self.0.lock() {
            Source::Random(random) => random.fork(),
            Source::Seeded(seeded) => seeded.draw(subject),
        })
    }

    /// `None` if they are random, and would not be the same again.
    pub fn mark(&self) -> Option<Mark> {
        let source = self.0.lock();
        matches!(*source, Source::Seeded(_)).then(|| Mark(source.clone()))
    }

    pub fn rewind(&self, mark: &Mark) {
        *self.0.lock() = mark.0.clone();
    }
}

impl Default for Ids {
    /// Seeded by the system, so that no two servers agree.
    fn default() -> Self {
        let (high, low) = uuid::Uuid::new_v4().as_u64_pair();
        Self(Source::Random(fastrand::Rng::with_seed(high ^ low)).into())
    }
}

impl Seeded {
    fn draw(&mut self, subject: &[&str]) -> fastrand::Rng {
        let now = self.clock.now();
        if now != self.instant {
            (self.instant, self.draws) = (now, HashMap::new());
        } else if self.draws.len() == MAX_SUBJECTS {
            (self.seed, self.draws) = (mix(&[self.seed], &[]), HashMap::new());
        }
        let (seconds, nanoseconds) = (now.timestamp() as u64, now.timestamp_subsec_nanos().into());
        let subject = mix(&[self.seed, seconds, nanoseconds], subject);
        let count = self.draws.entry(subject).or_default();
        *count += 1;
        fastrand::Rng::with_seed(mix(&[subject, *count], &[]))
    }
}

fn mix(numbers: &[u64], texts: &[&str]) -> u64 {
    let mut hash = Context::new(&SHA256);
    numbers.iter().for_each(|number| hash.update(&number.to_le_bytes()));
    for text in texts {
        hash.update(text.as_bytes());
        hash.update(&[0]);
    }
    hash.finish().as_ref()[..8].iter().fold(0, |bits, byte| bits << 8 | u64::from(*byte))
}

impl Draw {
    pub fn uid(&mut self) -> String {
        uuid::Builder::from_random_bytes(self.0.u128(..).to_be_bytes()).into_uuid().to_string()
    }

    /// A number below `bound`, or 0 if there is none.
    pub fn number_below(&mut self, bound: u128) -> u128 {
        self.0.u128(..bound.max(1))
    }

    pub fn suffix(&mut self) -> String {
        let mut letter = || char::from(ALPHABET[usize::from(self.0.u8(..ALPHABET.len() as u8))]);
        (0..SUFFIX_LENGTH).map(|_| letter()).collect()
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;
    use crate::runtime::Reading;

    fn seeded(seed: u64, start: u64) -> Ids {
        Ids::seeded(seed, start, Clock::new(Reading::new(Clock::START, 0)))
    }

    #[test]
    fn the_order_of_different_subjects_does_not_matter() {
        let uids = |subjects: [&str; 3]| {
            let ids = seeded(1, 0);
            subjects.map(|subject| ids.draw(&[subject]).uid())
        };
        let [a, b, a_again] = uids(["a", "b", "a"]);
        assert_ne!(a, a_again);
        assert_eq!(uids(["b", "a", "a"]), [b, a, a_again]);
    }

    #[test]
    fn another_seed_or_start_gives_other_ids() {
        let all = [seeded(1, 0), seeded(0, 1), seeded(1, 1), Ids::default(), Ids::default()];
        assert_eq!(HashSet::from(all.map(|ids| ids.draw(&["a"]).uid())).len(), 5);
    }
}
