//! The objects of an OpenShift Template, as `oc process` makes them with no parameter given.

use std::collections::HashMap;

use apimachinery::Object;
use serde::Deserialize;
use serde_json::Value;

use super::outline::dotted;
use super::parse::within_item;
use super::{Document, ReadError};

/// Of the parameters' values together, each counted as often as it is used.
const MAX_INSERTED_BYTES: usize = 16 << 20;
/// Stands in a text for a parameter with no default. It suits most names and labels.
const PLACEHOLDER: &str = "x";

#[derive(Deserialize)]
struct Template {
    objects: Vec<Value>,
    parameters: Option<Vec<Parameter>>,
}

#[derive(Deserialize)]
struct Parameter {
    name: String,
    value: Option<Value>,
}

impl Document {
    /// The objects in it, if it is a Template that has some.
    pub fn template_objects(&self) -> Option<Result<Vec<Document>, ReadError>> {
        let is_template = self.value.kind() == "Template"
            && matches!(self.value.api_version(), "template.openshift.io/v1" | "v1");
        let template = is_template.then(|| Template::deserialize(&self.value).ok())??;
        (!template.objects.is_empty()).then(|| self.process(template))
    }

    fn process(&self, template: Template) -> Result<Vec<Document>, ReadError> {
        let default = |Parameter { name, value }| match value {
            Some(Value::String(text)) => (name, Some(text).filter(|text| !text.is_empty())),
            other => (name, other.map(|value| value.to_string())),
        };
        let defaults = template.parameters.into_iter().flatten().map(default).collect();
        let mut filler = Filler { defaults, inserted: 0, unknown: Vec::new() };
        let lines = self.source.item_lines(&self.prefix, "objects");
        let mut objects = Vec::new();
        for (index, mut value) in template.objects.into_iter().enumerate() {
            let line = lines.get(index).copied().unwrap_or(self.line);
            filler.fill(&mut value, &mut String::new());
            if filler.inserted > MAX_INSERTED_BYTES {
                let message =
                    format!("the parameters expand to more than {MAX_INSERTED_BYTES} bytes");
                return Err(ReadError::new(&self.file, Some(line), message));
            }
            if !value.is_object() {
                let message = format!("objects[{index}]: expected an object with keys and values");
                return Err(ReadError::new(&self.file, Some(line), message));
            }
            let mut object = self.item("objects", index, line, value);
            // `oc process` drops a namespace that is no parameter.
            object.caveats.relocated = true;
            object.caveats.unknown = std::mem::take(&mut filler.unknown);
            objects.push(object);
        }
        for (path, line) in &self.duplicates {
            if let Some((index, path)) = within_item("objects", path)
                && let Some(object) = objects.get_mut(index)
            {
                object.duplicates.push((path.into(), *line));
            }
        }
        Ok(objects)
    }
}

struct Filler {
    defaults: HashMap<String, Option<String>>,
    inserted: usize,
    /// Each with a dot after every step.
    unknown: Vec<String>,
}

impl Filler {
    fn fill(&mut self, value: &mut Value, path: &mut String) {
        let length = path.len();
        match value {
            Value::String(text) => {
                *value = self.typed(text, path).unwrap_or_else(|| self.text(text, path).into())
            }
            Value::Array(items) => {
                for (index, item) in items.iter_mut().enumerate() {
                    path.replace_range(length.., &format!("{index}."));
                    self.fill(item, path);
                }
            }
            Value::Object(fields) => {
                for (key, mut field) in std::mem::take(fields) {
                    path.truncate(length);
                    let key = self.text(&key, path);
                    path.push_str(&(dotted(&key) + "."));
                    self.fill(&mut field, path);
                    fields.insert(key, field);
                }
            }
            _ => {}
        }
    }

    /// The value of a whole `${{NAME}}`, which is JSON if it can be.
    fn typed(&mut self, text: &str, path: &str) -> Option<Value> {
        let default = self.take(text.strip_prefix("${{")?.strip_suffix("}}")?, path)?;
        Some(
            default.map_or(Value::Null, |text| {
                serde_json::from_str(text).unwrap_or_else(|_| text.into())
            }),
        )
    }

    /// Replaces each `${NAME}`. One that is no parameter stays, as it may be a shell's.
    fn text(&mut self, text: &str, path: &str) -> String {
        let mut pieces = text.split("${");
        let mut filled = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            match piece
                .split_once('}')
                .and_then(|(name, rest)| Some((self.take(name, path)?, rest)))
            {
                Some((default, rest)) => filled.extend([default.unwrap_or(PLACEHOLDER), rest]),
                None => filled.extend(["${", piece]),
            }
        }
        filled
    }

    /// The default of a parameter that exists, for a use at `path`.
    fn take(&mut self, name: &str, path: &str) -> Option<Option<&str>> {
        let default = self.defaults.get(name).filter(|_| self.inserted <= MAX_INSERTED_BYTES)?;
        self.inserted += default.as_deref().unwrap_or(path).len();
        if default.is_none() {
            self.unknown.push(path.to_owned());
        }
        Some(default.as_deref())
    }
}
