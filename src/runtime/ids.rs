//! Uids and the suffixes of generated names. Keys and tokens never come from here.

use parking_lot::Mutex;

/// No vowels, so no words.
const ALPHABET: &[u8] = b"bcdfghjklmnpqrstvwxz2456789";
const SUFFIX_LENGTH: usize = 5;

/// One server's source of identifiers.
pub struct Ids(Mutex<fastrand::Rng>);

impl Ids {
    pub fn seeded(seed: u64) -> Self {
        Self(Mutex::new(fastrand::Rng::with_seed(seed)))
    }

    pub fn uid(&self) -> String {
        let bytes = self.0.lock().u128(..).to_be_bytes();
        uuid::Builder::from_random_bytes(bytes).into_uuid().to_string()
    }

    pub fn suffix(&self) -> String {
        let mut random = self.0.lock();
        (0..SUFFIX_LENGTH).map(|_| char::from(ALPHABET[random.usize(..ALPHABET.len())])).collect()
    }
}

impl Default for Ids {
    /// Seeded by the system, so that no two servers agree.
    fn default() -> Self {
        let (high, low) = uuid::Uuid::new_v4().as_u64_pair();
        Self::seeded(high ^ low)
    }
}

#[cfg(test)]
mod tests {
    use super::Ids;

    #[test]
    fn only_equal_seeds_give_equal_ids() {
        let draw = |ids: Ids| [ids.uid(), ids.suffix(), ids.uid()];
        assert_eq!(draw(Ids::seeded(1)), draw(Ids::seeded(1)));
        assert_ne!(draw(Ids::seeded(1)), draw(Ids::seeded(2)));
        assert_ne!(draw(Ids::default()), draw(Ids::default()));
    }
}
