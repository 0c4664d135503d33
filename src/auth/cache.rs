//! Remembers the cluster's answers for a moment.

use std::collections::HashMap;
use std::hash::{Hash, Hasher};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use ring::digest;
use subtle::ConstantTimeEq;

const CAPACITY: usize = 4096;

/// The SHA-256 of a token or a question. As a key it has a fixed size, keeps no secret in memory,
/// and is compared in constant time.
#[derive(Clone, Copy)]
pub struct Digest(digest::Digest);

impl Digest {
    pub fn of(bytes: &[u8]) -> Self {
        Self(digest::digest(&digest::SHA256, bytes))
    }

    fn words(&self) -> impl Iterator<Item = u64> {
        self.0.as_ref().as_chunks().0.iter().copied().map(u64::from_ne_bytes)
    }

    pub fn to_hex(self) -> String {
        self.0.as_ref().iter().map(|byte| format!("{byte:02x}")).collect()
    }
}

impl PartialEq for Digest {
    fn eq(&self, other: &Self) -> bool {
        let differences = self.words().zip(other.words()).fold(0, |bits, (a, b)| bits | (a ^ b));
        differences.ct_eq(&0).into()
    }
}

impl Eq for Digest {}

impl Hash for Digest {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.words().next().hash(state);
    }
}

/// A bounded map whose entries expire.
pub struct Cache<T>(Mutex<HashMap<Digest, (T, Instant)>>);

impl<T: Clone> Cache<T> {
    pub fn new() -> Self {
        Self(Mutex::default())
    }

    pub fn get(&self, key: &Digest) -> Option<T> {
        let entries = self.0.lock();
        let (value, expiry) = entries.get(key)?;
        (Instant::now() < *expiry).then(|| value.clone())
    }

    pub fn insert(&self, key: Digest, value: T, lifetime: Duration) {
        let (mut entries, now) = (self.0.lock(), Instant::now());
        // Entries live for seconds, so starting afresh costs little more than choosing victims.
        if entries.len() >= CAPACITY {
            entries.clear();
        }
        entries.insert(key, (value, now + lifetime));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const HOUR: Duration = Duration::from_secs(3600);

    #[test]
    fn forgets_what_has_expired() {
        let (cache, key) = (Cache::new(), Digest::of(b"a"));
        cache.insert(key, 1, HOUR);
        assert_eq!((cache.get(&key), cache.get(&Digest::of(b"b"))), (Some(1), None));
        cache.insert(key, 2, Duration::ZERO);
        assert_eq!(cache.get(&key), None);
    }

    #[test]
    fn is_bounded() {
        let cache = Cache::new();
        for number in 0..3 * CAPACITY {
            let key = Digest::of(&number.to_le_bytes());
            cache.insert(key, number, HOUR);
            assert_eq!(cache.get(&key), Some(number));
            assert!(cache.0.lock().len() <= CAPACITY);
        }
    }
}
