//! The report as one page, which needs no network and no script.

use std::fmt::{self, Write};

use simulation::Time;

use super::chart::{self, Axis, Escaped, Layer, Point};
use super::summary::{self, Comparison, Table};
use crate::autoscaling::simulate::note::Note;
use crate::autoscaling::simulate::outcome::Outcome;
use crate::autoscaling::simulate::words::{counted, duration};

const MOST_POOLS: usize = 100;
const MOST_FINDINGS_OF_A_KIND: usize = 10;
const MOST_NOTES: usize = 50;
/// No further run's details are begun once the page is this large, which keeps it under 2 MB.
const FULL_BYTES: usize = 1_200_000;

pub fn render(
    only: Option<&Outcome>,
    runs: &[Outcome],
    notes: &[Note],
    start: Option<Time>,
) -> String {
    let mut page = format!(
        r#"<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Autoscaling simulation</title><style>{}</style></head><body><main><p class="kicker">Autoscaling simulation</p>
"#,
        include_str!("page.css")
    );
    // Writing to a String can't fail.
    let _ = match only {
        Some(run) => writeln!(page, "<h1>{}</h1>", Escaped(summary::answer(run)))
            .and_then(|()| details(&mut page, run, start, 2)),
        None => compare(&mut page, &Comparison::new(runs), start),
    };
    let _ = footer(&mut page, notes);
    page
}

fn compare(page: &mut String, comparison: &Comparison, start: Option<Time>) -> fmt::Result {
    let Comparison { runs, best, has_costs } = comparison;
    for (sentence, tag) in comparison.answer().iter().zip(["h1", "p"]) {
        writeln!(page, r#"<{tag} class="answer">{}</{tag}>"#, Escaped(sentence))?;
    }
    let beaten = || (0..runs.len()).filter(|index| !best.contains(index));
    let longest = runs.iter().map(|run| run.pods.wait_seconds.mean).fold(0.0, f64::max);
    let (unit, y_name) = match longest {
        ..300.0 => (1.0, "Mean wait (seconds)"),
        ..18_000.0 => (60.0, "Mean wait (minutes)"),
        _ => (3600.0, "Mean wait (hours)"),
    };
    let point = |index: usize| {
        let (x, y) = (comparison.spent(&runs[index]), runs[index].pods.wait_seconds.mean / unit);
        Point {
            x,
            y,
            number: index + 1,
            title: comparison.name(index),
            is_best: best.contains(&index),
        }
    };
    page.push_str("<h2>Cost against waiting</h2>\n");
    let points: Vec<_> = beaten().chain(best.iter().copied()).map(point).collect();
    chart::scatter(
        page,
        if *has_costs { "Cost" } else { "Node-hours, in place of cost" },
        y_name,
        &points,
    )?;
    table(page, &comparison.table(runs.len()))?;
    page.push_str(r#"<p class="aside">* No other run is as good in cost, mean wait and unstarted Pods, and better in one.</p><h2>Each run</h2>"#);
    let [cheapest, _] = comparison.extremes();
    let others = best.iter().copied().chain(beaten()).filter(|index| *index != cheapest);
    for (position, index) in [cheapest].into_iter().chain(others).enumerate() {
        if position > 0 && page.len() > FULL_BYTES {
            return writeln!(
                page,
                r#"<p class="aside">The details of {} are only in -o json.</p>"#,
                counted(runs.len() - position, "more run")
            );
        }
        let (open, mark) = (
            if position == 0 { " open" } else { "" },
            if best.contains(&index) { " *" } else { "" },
        );
        let (name, answer) =
            (Escaped(comparison.name(index)), Escaped(summary::answer(&runs[index])));
        writeln!(page, "<details{open}><summary>{name}{mark}</summary><p>{answer}</p>")?;
        details(page, &runs[index], start, 3)?;
        page.push_str("</details>\n");
    }
    Ok(())
}

/// One run, under headings of that `level`.
fn details(page: &mut String, run: &Outcome, start: Option<Time>, level: u8) -> fmt::Result {
    list(page, "facts", summary::pod_lines(run))?;
    let (findings, more) = summary::chief_findings(run, MOST_FINDINGS_OF_A_KIND);
    if !findings.is_empty() {
        writeln!(page, "<h{level}>Findings</h{level}>")?;
        list(page, "findings", findings.iter().map(|finding| &finding.message))?;
        rest(page, more)?;
    }
    writeln!(page, "<h{level}>Pools</h{level}>")?;
    table(page, &summary::pool_table(run, MOST_POOLS))?;
    if run.seconds == 0.0 {
        return Ok(());
    }
    let origin = start.map_or(String::new(), |start| format!("Time runs from {start}. "));
    let width = duration(run.seconds / run.charts.pending.len() as f64);
    writeln!(
        page,
        r#"<h{level}>Over time</h{level}><p class="aside">{origin}Each step is the highest value in {width}.</p>"#
    )?;
    let time = Axis::time(run.seconds);
    chart::over_time(
        page,
        "Pending Pods",
        "Pods",
        &time,
        &[Layer::Area("pending", "pending", &run.charts.pending)],
    )?;
    for (name, unit, requested, allocatable) in &run.charts.resources {
        let layers = [
            Layer::Area("allocatable", "allocatable", allocatable),
            Layer::Area("requested", "requested", requested),
        ];
        chart::over_time(page, name, unit, &time, &layers)?;
    }
    for pool in summary::busiest(run, MOST_POOLS) {
        let limits =
            [("max", "maxReplicas", pool.max_replicas), ("min", "minReplicas", pool.min_replicas)];
        let limits = limits
            .into_iter()
            .filter_map(|(class, name, limit)| Some(Layer::Level(class, name, limit?.into())));
        let layers: Vec<_> =
            [Layer::Area("nodes", "Nodes", &pool.nodes)].into_iter().chain(limits).collect();
        chart::over_time(page, &format!("Pool {}", pool.name), "Nodes", &time, &layers)?;
    }
    Ok(())
}

fn list(
    page: &mut String,
    class: &str,
    items: impl IntoIterator<Item = impl fmt::Display>,
) -> fmt::Result {
    write!(page, r#"<ul class="{class}">"#)?;
    items.into_iter().try_for_each(|item| write!(page, "<li>{}</li>", Escaped(item)))?;
    page.write_str("</ul>\n")
}

fn rest(page: &mut String, more: usize) -> fmt::Result {
    if more > 0 {
        writeln!(page, r#"<p class="aside">{more} more in -o json.</p>"#)
    } else {
        Ok(())
    }
}

fn table(page: &mut String, table: &Table) -> fmt::Result {
    page.push_str(r#"<div class="table" tabindex="0"><table>"#);
    for (row, tag) in
        [(&table.headings, "th")].into_iter().chain(table.rows.iter().map(|row| (row, "td")))
    {
        page.push_str("<tr>");
        for (column, cell) in row.iter().enumerate() {
            let class = match column < table.labels {
                true if cell.len() > 20 => r#" class="label long""#,
                true => r#" class="label""#,
                false => "",
            };
            write!(page, "<{tag}{class}>{}</{tag}>", Escaped(cell))?;
        }
        page.push_str("</tr>\n");
    }
    page.push_str("</table></div>\n");
    rest(page, table.more)
}

fn footer(page: &mut String, notes: &[Note]) -> fmt::Result {
    if !notes.is_empty() {
        page.push_str("<h2>About the input</h2>");
        list(page, "notes", notes.iter().take(MOST_NOTES).map(|note| &note.text))?;
        rest(page, notes.len().saturating_sub(MOST_NOTES))?;
    }
    page.write_str(
        r#"<p class="aside">This is a model. Pods start and stop at once, use exactly what they request, and need no volume. Costs are in the currency of the prices that were given.</p></main></body></html>
"#,
    )
}
