//! The report for a terminal, which fits a screen.

use super::summary::{self, Comparison, Table};
use crate::autoscaling::simulate::outcome::Outcome;

const WIDTH: usize = 100;
const MOST_ROWS: usize = 30;
const MOST_FINDINGS_OF_A_KIND: usize = 3;

pub fn render(only: Option<&Outcome>, runs: &[Outcome]) -> String {
    let paragraphs = match only {
        Some(run) => {
            let pools = table(&summary::pool_table(run, MOST_ROWS));
            vec![
                wrap(&summary::answer(run), ""),
                pools,
                summary::pod_lines(run).into(),
                findings(run, "Findings:"),
            ]
        }
        None => {
            let comparison = Comparison::new(runs);
            let mut lines = table(&comparison.table(MOST_ROWS));
            lines.push("* No other run is as good in cost, mean wait and unstarted Pods, and better in one.".to_owned());
            let [cheapest, _] = comparison.extremes();
            let answer = comparison.answer().iter().flat_map(|line| wrap(line, "")).collect();
            vec![
                answer,
                lines,
                findings(&runs[cheapest], &format!("Findings of run {}:", cheapest + 1)),
            ]
        }
    };
    let paragraphs: Vec<_> = paragraphs
        .iter()
        .filter(|lines| !lines.is_empty())
        .map(|lines| lines.join("\n") + "\n")
        .collect();
    paragraphs.join("\n")
}

fn findings(run: &Outcome, title: &str) -> Vec<String> {
    let (chief, more) = summary::chief_findings(run, MOST_FINDINGS_OF_A_KIND);
    let mut lines: Vec<_> =
        chief.iter().flat_map(|finding| wrap(&format!("- {}", finding.message), "  ")).collect();
    lines.extend(rest(more));
    if !lines.is_empty() {
        lines.insert(0, title.to_owned());
    }
    lines
}

fn rest(more: usize) -> Option<String> {
    (more > 0).then(|| format!("... and {more} more, in -o html or -o json"))
}

/// Escapes what could break a line or steer a terminal.
fn harmless(text: &str) -> String {
    text.chars()
        .map(|c| if c.is_control() { c.escape_default().to_string() } else { c.to_string() })
        .collect()
}

fn wrap(text: &str, indent: &str) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for word in harmless(text).split(' ') {
        match lines.last_mut() {
            Some(line) if line.chars().count() + word.chars().count() < WIDTH => {
                *line += &format!(" {word}")
            }
            Some(_) => lines.push(format!("{indent}{word}")),
            None => lines.push(word.to_owned()),
        }
    }
    lines
}

fn table(table: &Table) -> Vec<String> {
    let rows = [&table.headings].into_iter().chain(&table.rows);
    let rows: Vec<Vec<_>> =
        rows.map(|row| row.iter().map(|cell| harmless(cell)).collect()).collect();
    let width = |column: usize| {
        rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0).min(WIDTH)
    };
    let line = |row: &Vec<String>| {
        let cells = row.iter().enumerate().map(|(column, cell)| match width(column) {
            width if column < table.labels => format!("{cell:<width$}"),
            width => format!("{cell:>width$}"),
        });
        cells.collect::<Vec<_>>().join("  ")
    };
    rows.iter().map(line).chain(rest(table.more)).collect()
}
