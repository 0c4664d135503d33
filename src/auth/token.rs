//! Bearer tokens, and the static ones that the server knows itself.

use std::collections::HashMap;
use std::sync::Arc;

use hyper::HeaderMap;
use hyper::header::AUTHORIZATION;

use super::User;
use super::cache::Digest;

/// The request's bearer token. As in kube-apiserver, whatever follows a second space is ignored.
pub fn bearer(headers: &HeaderMap) -> Option<&str> {
    let header = str::from_utf8(headers.get(AUTHORIZATION)?.as_bytes()).ok()?;
    let mut words = header.trim().split(' ');
    let (scheme, token) = (words.next()?, words.next()?);
    (scheme.eq_ignore_ascii_case("bearer") && !token.is_empty()).then_some(token)
}

/// Static tokens and their users.
#[derive(Default)]
pub struct Tokens(HashMap<Digest, Arc<User>>);

impl Tokens {
    /// Reads records of `token,user,uid` with an optional `"group,group"`.
    pub fn from_csv(csv: &[u8]) -> Result<Self, String> {
        let mut tokens = Self::default();
        let mut reader =
            csv::ReaderBuilder::new().has_headers(false).flexible(true).from_reader(csv);
        for (number, record) in (1..).zip(reader.records()) {
            let record = record.map_err(|_| format!("record {number} is not UTF-8"))?;
            let (Some(token), Some(name), Some(uid)) =
                (record.get(0), record.get(1), record.get(2))
            else {
                return Err(format!("record {number} needs at least 3 columns: token, user, uid"));
            };
            // The reader lets an open quote swallow the records after it, tokens and all.
            if record.iter().any(|field| field.contains('\n')) {
                return Err(format!("record {number} has a quote that is not closed on its line"));
            }
            let groups = record.get(3).unwrap_or_default().split(',');
            let groups = groups.filter(|group| !group.is_empty()).map(String::from).collect();
            let user = User { name: name.into(), uid: uid.into(), groups, ..User::default() };
            if token.is_empty() {
                tracing::warn!(record = number, "skipping an empty token in the token file");
            } else if tokens.insert(token.as_bytes(), user).is_some() {
                tracing::warn!(
                    record = number,
                    "the token file repeats a token; the last one wins"
                );
            }
        }
        Ok(tokens)
    }

    /// Gives `token` to `user`, and returns who had it before.
    pub fn insert(&mut self, token: &[u8], user: User) -> Option<Arc<User>> {
        self.0.insert(Digest::of(token), Arc::new(user.authenticated()))
    }

    pub fn user(&self, token: &str) -> Option<Arc<User>> {
        self.0.get(&Digest::of(token.as_bytes())).cloned()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn finds_the_bearer_token() {
        for (header, expected) in [
            ("Bearer abc", Some("abc")),
            (" bEARER abc ", Some("abc")),
            ("Bearer abc more", Some("abc")),
            ("Bearer  abc", None),
            ("Bearer", None),
            ("Basic abc", None),
            ("", None),
        ] {
            let headers = HeaderMap::from_iter([(AUTHORIZATION, header.parse().unwrap())]);
            assert_eq!(bearer(&headers), expected, "{header:?}");
        }
    }

    #[test]
    fn reads_a_token_file() {
        let csv = "\u{feff}a,alice,1,\"x,y\",more\r\n\r\nb,old,2\n,nobody,3\nb,bob,,";
        let tokens = Tokens::from_csv(csv.as_bytes()).unwrap();
        let user = |token| tokens.user(token).map(|user| user.to_json());
        let all = "system:authenticated";
        assert_eq!(
            user("a"),
            Some(json!({"username": "alice", "uid": "1", "groups": ["x", "y", all]}))
        );
        assert_eq!(user("b"), Some(json!({"username": "bob", "groups": [all]})));
        assert_eq!((user(""), user("A"), user("ab")), (None, None, None));
    }

    #[test]
    fn names_a_bad_record_but_not_its_token() {
        for (csv, expected) in [
            (&b"a,b,c\nsecret,b"[..], "record 2 needs at least 3 columns: token, user, uid"),
            (b"secret,\xff,c", "record 1 is not UTF-8"),
            (b"a,b,c,\"x\nsecret,b,c\n", "record 1 has a quote that is not closed on its line"),
        ] {
            assert_eq!(Tokens::from_csv(csv).err().unwrap(), expected);
        }
    }
}
