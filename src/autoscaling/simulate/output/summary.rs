//! The sentences and tables of a report.

use std::mem::discriminant;

use crate::autoscaling::simulate::outcome::{Finding, Outcome, PoolOutcome, Price, round};
use crate::autoscaling::simulate::words::{amount, counted, duration, money, number, percent};

/// Its first `labels` columns are text, and the rest are numbers.
pub struct Table {
    pub headings: Vec<String>,
    pub labels: usize,
    pub rows: Vec<Vec<String>>,
    /// How many rows were left out.
    pub more: usize,
}

fn or_dash<T>(value: Option<T>, show: impl FnOnce(T) -> String) -> String {
    value.map_or("-".to_owned(), show)
}

/// What a run cost, or else its node-hours.
fn spending(run: &Outcome) -> String {
    let hours = format!("{} node-hours", amount(run.node_hours));
    run.cost.map_or_else(
        || format!("uses {hours}"),
        |cost| format!("costs {} for {hours}", money(cost)),
    )
}

fn waiting(run: &Outcome) -> String {
    let (pods, waits) = (&run.pods, &run.pods.wait_seconds);
    let started = match (pods.started, waits.max, waits.p95) {
        (0, ..) => "no Pod starts".to_owned(),
        (_, 0.0, _) => "no Pod waits".to_owned(),
        (_, max, 0.0) => format!("95% of Pods start at once and the rest within {}", duration(max)),
        (.., p95) => format!("95% of Pods start within {}", duration(p95)),
    };
    match pods.never_started {
        never if never > 0 && pods.started > 0 => {
            format!("{started}, apart from {} that never did", number(never as f64, 0))
        }
        _ => started,
    }
}

pub fn answer(run: &Outcome) -> String {
    format!("Over {} this cluster {}, and {}.", duration(run.seconds), spending(run), waiting(run))
}

pub fn pod_lines(run: &Outcome) -> [String; 3] {
    let (pods, waits, evictions) = (&run.pods, &run.pods.wait_seconds, &run.pods.evictions);
    let [total, started, never] =
        [pods.total, pods.started, pods.never_started].map(|count| number(count as f64, 0));
    let [p50, p95, max] = [waits.p50, waits.p95, waits.max].map(duration);
    let causes = [
        (evictions.scale_down, "scale-down"),
        (evictions.preemption, "preemption"),
        (evictions.node_loss, "the loss of a Node"),
    ];
    let causes: Vec<_> = causes
        .iter()
        .filter(|(count, _)| *count > 0)
        .map(|(count, by)| format!("{} by {by}", number(*count as f64, 0)))
        .collect();
    [
        match pods.never_started {
            0 => format!("Pods: {total}, all started"),
            _ => format!("Pods: {total}, of which {started} started and {never} never did"),
        },
        format!("Waits: median {p50}, 95th percentile {p95}, longest {max}"),
        format!(
            "Evictions: {}",
            if causes.is_empty() { "none".to_owned() } else { causes.join(", ") }
        ),
    ]
}

/// The `most` pools with the most node-hours, by name.
pub fn busiest(run: &Outcome, most: usize) -> Vec<&PoolOutcome> {
    let mut pools: Vec<_> = run.pools.iter().collect();
    pools.sort_by(|a, b| b.node_hours.total_cmp(&a.node_hours));
    pools.truncate(most);
    pools.sort_by_key(|pool| &pool.name);
    pools
}

pub fn pool_table(run: &Outcome, most: usize) -> Table {
    let used = [("cpu", "CPU"), ("memory", "Memory"), ("gpu", "GPU")].into_iter();
    let used: Vec<_> = used
        .filter(|(key, _)| {
            *key != "gpu" || run.pools.iter().any(|pool| pool.utilization.contains_key(key))
        })
        .collect();
    let row = |pool: &PoolOutcome| {
        let limits = pool
            .min_replicas
            .zip(pool.max_replicas)
            .map_or("fixed".to_owned(), |(min, max)| format!("{min}-{max}"));
        let shares =
            used.iter().map(|(key, _)| or_dash(pool.utilization.get(key).copied(), percent));
        let first = [
            pool.name.to_string(),
            or_dash(pool.cost, money),
            amount(pool.node_hours),
            pool.peak_nodes.to_string(),
            limits,
        ];
        first.into_iter().chain(shares).collect()
    };
    let headings = ["Pool", "Cost", "Node-hours", "Peak", "Limits"].into_iter().map(String::from);
    Table {
        headings: headings.chain(used.iter().map(|(_, name)| format!("{name} util."))).collect(),
        labels: 1,
        rows: busiest(run, most).into_iter().map(row).collect(),
        more: run.pools.len().saturating_sub(most),
    }
}

/// The first `most` findings of each kind that aren't trifles beside its largest, and how many
/// others there are.
pub fn chief_findings(run: &Outcome, most: usize) -> (Vec<&Finding>, usize) {
    let size = |finding: &Finding| match finding.price {
        Price::NeverStarted { .. } => 1.0,
        Price::Waited { wait_seconds, .. } => wait_seconds,
        Price::Kept { node_hours, .. } => node_hours,
    };
    let kinds = run.findings.chunk_by(|a, b| discriminant(&a.price) == discriminant(&b.price));
    let chief = kinds
        .flat_map(|same| same.iter().take(most).filter(|each| size(each) * 50.0 >= size(&same[0])));
    let chief: Vec<_> = chief.collect();
    let more = run.findings.len() - chief.len();
    (chief, more)
}

/// Runs with other settings, side by side.
pub struct Comparison<'a> {
    pub runs: &'a [Outcome],
    /// Whether every run's cost is known. If not, node-hours stand in for it.
    pub has_costs: bool,
    /// The runs that no other beats, cheapest first.
    pub best: Vec<usize>,
}

impl<'a> Comparison<'a> {
    /// A run is beaten by one that is no worse in cost, mean wait and Pods that never start, and is
    /// better in one of them.
    pub fn new(runs: &'a [Outcome]) -> Self {
        let mut this =
            Self { runs, has_costs: runs.iter().all(|run| run.cost.is_some()), best: Vec::new() };
        let scores: Vec<_> = runs
            .iter()
            .map(|run| {
                [this.spent(run), run.pods.wait_seconds.mean, run.pods.never_started as f64]
                    .map(round)
            })
            .collect();
        let beats = |a: &[f64; 3], b: &[f64; 3]| a != b && a.iter().zip(b).all(|(a, b)| a <= b);
        this.best = (0..runs.len())
            .filter(|index| !scores.iter().any(|other| beats(other, &scores[*index])))
            .collect();
        this.best.sort_by(|a, b| scores[*a][0].total_cmp(&scores[*b][0]));
        this
    }

    pub fn spent(&self, run: &Outcome) -> f64 {
        run.cost.filter(|_| self.has_costs).unwrap_or(run.node_hours)
    }

    /// The last field of each path, with more where that doesn't tell two apart.
    fn short_labels(&self) -> Vec<String> {
        let labels: Vec<_> =
            self.runs[0].settings.iter().map(|(label, _)| label.as_str()).collect();
        let field = |label: &'a str| {
            label
                .trim_end_matches(['\'', '"', ']'])
                .rsplit(['.', '/', ':', '[', '\'', '"'])
                .next()
                .unwrap_or(label)
        };
        let object = |label: &'a str| {
            label.split(':').next().and_then(|object| object.rsplit('/').next()).unwrap_or(label)
        };
        let short = |label: &&'a str| match labels
            .iter()
            .filter(|other| field(other) == field(label))
            .collect::<Vec<_>>()[..]
        {
            [_] => field(label).to_owned(),
            ref same if same.iter().filter(|other| object(other) == object(label)).count() == 1 => {
                format!("{} {}", object(label), field(label))
            }
            _ => (*label).to_owned(),
        };
        labels.iter().map(short).collect()
    }

    /// `run 2 (unneededTime=10m)`.
    pub fn name(&self, index: usize) -> String {
        let settings = self
            .short_labels()
            .into_iter()
            .zip(&self.runs[index].settings)
            .map(|(label, (_, value))| format!("{label}={value}"));
        format!("run {} ({})", index + 1, settings.collect::<Vec<_>>().join(", "))
    }

    /// The cheapest and the quickest of the best runs that start the most Pods.
    pub fn extremes(&self) -> [usize; 2] {
        let never = |index: &usize| self.runs[*index].pods.never_started;
        let fewest = self.best.iter().map(never).min();
        let complete = || self.best.iter().copied().filter(|index| Some(never(index)) == fewest);
        let wait = |index: &usize| self.runs[*index].pods.wait_seconds.mean;
        [complete().next(), complete().min_by(|a, b| wait(a).total_cmp(&wait(b)))]
            .map(Option::unwrap_or_default)
    }

    pub fn answer(&self) -> Vec<String> {
        let describe = |index: usize| {
            let run = &self.runs[index];
            format!(
                "{}: it {}, and Pods wait {} on average.",
                self.name(index),
                spending(run),
                duration(run.pods.wait_seconds.mean)
            )
        };
        let [cheapest, quickest] = self.extremes();
        let is_partial = self.best.first() != Some(&cheapest);
        let among = if is_partial {
            "the runs that start the most Pods".to_owned()
        } else {
            counted(self.runs.len(), "run")
        };
        if cheapest == quickest {
            return vec![format!("The best of {among} is {}", describe(cheapest))];
        }
        vec![
            format!("The cheapest of {among} is {}", describe(cheapest)),
            format!("The quickest is {}", describe(quickest)),
        ]
    }

    /// At most `most` runs, of which the best are sure to be.
    pub fn table(&self, most: usize) -> Table {
        let mut shown: Vec<_> = self
            .best
            .iter()
            .copied()
            .chain((0..self.runs.len()).filter(|index| !self.best.contains(index)))
            .take(most)
            .collect();
        shown.sort_unstable();
        let row = |index: usize| {
            let Outcome { settings, cost, node_hours, pods, .. } = &self.runs[index];
            let mark = if self.best.contains(&index) { " *" } else { "" };
            let counts =
                [pods.never_started, pods.evictions.total()].map(|count| number(count as f64, 0));
            let figures = [
                or_dash(*cost, money),
                amount(*node_hours),
                duration(pods.wait_seconds.mean),
                duration(pods.wait_seconds.p95),
            ];
            let settings = settings.iter().map(|(_, value)| value.clone());
            [format!("{}{mark}", index + 1)]
                .into_iter()
                .chain(settings)
                .chain(figures)
                .chain(counts)
                .collect()
        };
        let labels: Vec<_> = ["Run".to_owned()].into_iter().chain(self.short_labels()).collect();
        let figures = ["Cost", "Node-hours", "Mean wait", "p95 wait", "Unstarted", "Evicted"]
            .map(String::from);
        Table {
            labels: labels.len(),
            headings: labels.into_iter().chain(figures).collect(),
            more: self.runs.len() - shown.len(),
            rows: shown.into_iter().map(row).collect(),
        }
    }
}
