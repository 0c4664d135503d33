//! The reports. The text and the page say the same things, from the same sentences and tables.

mod chart;
mod html;
mod summary;
mod text;

use serde::Serialize;
use simulation::Time;

use super::note::Note;
use super::outcome::Outcome;

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Format {
    Text,
    Json,
    Html,
}

pub struct Report<'a> {
    /// One, or with `--vary` one for each combination.
    pub runs: &'a [Outcome],
    pub notes: &'a [Note],
    /// The first timestamp of the load, if it has any.
    pub start: Option<Time>,
}

#[derive(Serialize)]
struct Json<'a> {
    #[serde(flatten)]
    only: Option<&'a Outcome>,
    #[serde(skip_serializing_if = "Option::is_none")]
    runs: Option<&'a [Outcome]>,
    notes: Vec<&'a str>,
}

impl Report<'_> {
    /// The one run, unless settings were varied.
    fn only(&self) -> Option<&Outcome> {
        self.runs.first().filter(|run| run.settings.is_empty())
    }

    pub fn render(&self, format: Format) -> Result<String, serde_json::Error> {
        Ok(match format {
            Format::Text => text::render(self.only(), self.runs),
            Format::Html => html::render(self.only(), self.runs, self.notes, self.start),
            Format::Json => {
                let (only, notes) =
                    (self.only(), self.notes.iter().map(|note| &*note.text).collect());
                serde_json::to_string_pretty(&Json {
                    only,
                    runs: only.is_none().then_some(self.runs),
                    notes,
                })? + "\n"
            }
        })
    }
}
