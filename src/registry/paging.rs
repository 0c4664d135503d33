//! The token that a page of a list hands to the next.

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use serde::{Deserialize, Serialize};
use storage::Revision;

const VERSION: &str = "meta.k8s.io/v1";
/// Stands for "whatever revision is current" in the token of a list that has expired.
const LATEST: i64 = -1;

/// Where a list goes on.
#[derive(Debug, PartialEq, Eq)]
pub struct Token {
    pub revision: Option<Revision>,
    /// The last key so far, without the list's prefix.
    pub after: String,
}

#[derive(Serialize, Deserialize)]
struct Wire {
    v: String,
    rv: i64,
    start: String,
}

impl Token {
    pub fn encode(&self) -> String {
        let rv = self.revision.and_then(|revision| revision.try_into().ok()).unwrap_or(LATEST);
        let wire = Wire { v: VERSION.into(), rv, start: format!("{}\0", self.after) };
        BASE64_URL_SAFE_NO_PAD.encode(serde_json::to_vec(&wire).unwrap_or_default())
    }

    pub fn decode(text: &str) -> Result<Self, String> {
        let json = BASE64_URL_SAFE_NO_PAD.decode(text).map_err(|error| error.to_string())?;
        let Wire { v, rv, start } =
            serde_json::from_slice(&json).map_err(|error| error.to_string())?;
        match start.strip_suffix('\0') {
            Some(after) if v == VERSION && rv != 0 => {
                Ok(Self { revision: rv.try_into().ok(), after: after.into() })
            }
            _ => Err("this server did not make it".into()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tokens_survive_the_round_trip() {
        for revision in [Some(7), None] {
            let token = Token { revision, after: "team/a\"b".into() };
            assert_eq!(Token::decode(&token.encode()), Ok(token));
        }
        assert!(Token::decode("garbage").is_err());
    }
}
