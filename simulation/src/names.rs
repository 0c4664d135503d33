//! Names, and the hashes that stand for larger values.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

/// A name or other short text that is cheap to copy.
pub type Name = Arc<str>;

/// Labels or annotations.
pub(crate) type Labels = BTreeMap<Name, Name>;

/// Stands for `value` in comparisons. No result may depend on the order of fingerprints.
pub(crate) fn fingerprint(value: &impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// FNV-1a. It goes into stored names, so unlike a fingerprint it is the same in every release.
pub(crate) fn stable_hash(text: &str) -> u64 {
    text.bytes().fold(0xcbf2_9ce4_8422_2325, |hash, byte| {
        (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3)
    })
}

/// `length` characters of `bits`, in the alphabet of Kubernetes' generated names.
pub(crate) fn suffix(mut bits: u64, length: usize) -> String {
    const ALPHABET: &[u8; 27] = b"bcdfghjklmnpqrstvwxz2456789";
    let mut next = || {
        let letter = ALPHABET[(bits % 27) as usize];
        bits /= 27;
        char::from(letter)
    };
    (0..length).map(|_| next()).collect()
}

pub(crate) fn labels<const N: usize>(pairs: [(&str, &str); N]) -> Labels {
    // `collect` would compile a sort for each `N`.
    let mut labels = Labels::new();
    labels.extend(pairs.map(|(key, value)| (key.into(), value.into())));
    labels
}
