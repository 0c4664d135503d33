//! Compile errors, each with its place in the rule.

/// The most errors that one report spells out.
const MAX_SHOWN: usize = 100;
/// Longer lines are not quoted.
const MAX_QUOTED_LINE: usize = 16_384;

/// The errors found in one expression.
#[derive(Default)]
pub struct Issues(Vec<(Option<usize>, String)>);

impl Issues {
    /// Adds an error at a byte of the source.
    pub fn add(&mut self, offset: usize, message: impl Into<String>) {
        self.0.push((Some(offset), message.into()));
    }

    /// Adds an error about the whole expression.
    pub fn add_general(&mut self, message: impl Into<String>) {
        self.0.push((None, message.into()));
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The report: each error with its line of `source` and a caret.
    pub fn render(mut self, source: &str) -> String {
        let hidden = self.0.len().saturating_sub(MAX_SHOWN);
        self.0.truncate(MAX_SHOWN);
        self.0.sort_by_key(|(offset, _)| *offset);
        let mut lines: Vec<_> =
            self.0.iter().map(|(offset, message)| render_one(source, *offset, message)).collect();
        if hidden > 0 {
            lines.push(format!("{hidden} more errors were truncated"));
        }
        lines.join("\n")
    }
}

fn render_one(source: &str, offset: Option<usize>, message: &str) -> String {
    let Some(before) = offset.and_then(|offset| source.get(..offset)) else {
        return format!("ERROR: <input>:-1:0: {message}");
    };
    let start = before.rfind('\n').map_or(0, |newline| newline + 1);
    let row = before.matches('\n').count() + 1;
    let column = before[start..].chars().count();
    let heading = format!("ERROR: <input>:{row}:{}: {message}", column + 1);
    let line = source[start..].split('\n').next().unwrap_or_default().replace('\t', " ");
    if line.len() > MAX_QUOTED_LINE {
        return heading;
    }
    // Marks under characters beyond ASCII are full-width.
    let dots: String =
        line.chars().take(column).map(|c| if c.is_ascii() { '.' } else { '．' }).collect();
    let caret = if line.chars().nth(column).is_none_or(|c| c.is_ascii()) { '^' } else { '＾' };
    format!("{heading}\n | {line}\n | {dots}{caret}")
}
