//! The hand-written descriptions in `descriptions.txt`.

use std::collections::BTreeMap;

use crate::Result;
use crate::facts::{Facts, Field, Struct};

/// The text for each type and field. A type's own has an empty field name.
pub struct Descriptions(BTreeMap<(String, String), String>);

impl Descriptions {
    pub fn parse(file: &str) -> Result<Self> {
        let (mut texts, mut owner) = (BTreeMap::new(), "");
        for line in file.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
            let (name, text) = line.split_once(':').ok_or(format!("no colon in {line:?}"))?;
            let field = name.strip_prefix("  ").unwrap_or_else(|| {
                owner = name;
                ""
            });
            if texts.insert((owner.to_owned(), field.to_owned()), text.trim().to_owned()).is_some()
            {
                return Err(format!("{owner} {field} is described twice").into());
            }
        }
        Ok(Self(texts))
    }

    /// Fails if something is described that doesn't exist.
    pub fn check(&self, facts: &Facts) -> Result<()> {
        for (owner, field) in self.0.keys().filter(|(owner, _)| owner.contains('.')) {
            let has_field =
                |t: &Struct| field.is_empty() || t.fields.iter().any(|f| f.name == *field);
            if !facts.structs.iter().any(|t| key(t) == *owner && has_field(t)) {
                return Err(format!("{owner} {field} is described, but doesn't exist").into());
            }
        }
        Ok(())
    }

    pub fn of_struct(&self, t: &Struct) -> String {
        match t.listed_kind() {
            Some(kind) => format!("A list of {kind} objects."),
            None => self.get(&key(t), "").unwrap_or_default().to_owned(),
        }
    }

    pub fn of_field(&self, t: &Struct, field: &Field) -> &str {
        let in_list = t.listed_kind().is_some() || field.r#type.name == "v1.ListMeta";
        let in_kind = !t.api_version.is_empty() || field.r#type.name == "v1.ObjectMeta";
        let shared = |owner, applies: bool| self.get(owner, &field.name).filter(|_| applies);
        let own = self.get(&key(t), &field.name);
        own.or(shared("list", in_list)).or(shared("kind", in_kind)).unwrap_or_default()
    }

    fn get(&self, owner: &str, field: &str) -> Option<&str> {
        self.0.get(&(owner.to_owned(), field.to_owned())).map(String::as_str)
    }
}

fn key(t: &Struct) -> String {
    format!("{}.{}", t.module(), t.name)
}
