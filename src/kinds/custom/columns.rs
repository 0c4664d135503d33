//! The table columns that a definition asks for.

use std::sync::OnceLock;

use apimachinery::time::Time;
use apimachinery::{Object, time};
use openapi::jsonpath::JsonPath;
use serde::Deserialize;
use serde_json::Value;

use crate::catalog::Column;

/// One entry of `additionalPrinterColumns`.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct PrinterColumn {
    name: String,
    r#type: String,
    format: String,
    description: Option<String>,
    priority: i32,
    json_path: String,
}

impl PrinterColumn {
    pub fn new(name: &str, r#type: &str, json_path: &str) -> Self {
        let (name, r#type, json_path) = (name.into(), r#type.into(), json_path.into());
        Self { name, r#type, json_path, ..Self::default() }
    }

    pub fn age() -> Self {
        let Column { name, description, .. } = Column::age();
        let column = Self::new(&name, "date", ".metadata.creationTimestamp");
        Self { description: Some(description), ..column }
    }

    fn definition(&self) -> Column {
        let fallback = || {
            format!("Custom resource definition column (in JSONPath format): {}", self.json_path)
        };
        Column {
            name: self.name.clone(),
            r#type: self.r#type.clone(),
            format: self.format.clone(),
            description: self.description.clone().unwrap_or_else(fallback),
            priority: self.priority,
        }
    }

    fn cell(&self, path: &JsonPath, object: &Value, now: Time) -> Value {
        match path.cell(object, &self.r#type) {
            Value::String(timestamp) if self.r#type == "date" => time::age(&timestamp, now).into(),
            cell => cell,
        }
    }
}

/// The columns of one version, which follow that of the name.
pub struct PrinterColumns {
    asked: Vec<PrinterColumn>,
    paths: OnceLock<Vec<JsonPath>>,
}

impl PrinterColumns {
    /// A kind that asks for no columns shows its age.
    pub fn new(mut asked: Vec<PrinterColumn>) -> Self {
        if asked.is_empty() {
            asked.push(PrinterColumn::age());
        }
        Self { asked, paths: OnceLock::new() }
    }

    /// As upstream, the table ends before the first column whose path doesn't parse.
    fn shown(&self) -> impl Iterator<Item = (&PrinterColumn, &JsonPath)> {
        let parse = |column: &PrinterColumn| JsonPath::parse(&column.json_path).ok();
        let paths = self.paths.get_or_init(|| self.asked.iter().map_while(parse).collect());
        self.asked.iter().zip(paths)
    }

    pub fn definitions(&self) -> Vec<Column> {
        let asked = self.shown().map(|(column, _)| column.definition());
        [Column::name()].into_iter().chain(asked).collect()
    }

    pub fn cells(&self, object: &Value, now: Time) -> Vec<Value> {
        let asked = self.shown().map(|(column, path)| column.cell(path, object, now));
        [object.name().into()].into_iter().chain(asked).collect()
    }
}
