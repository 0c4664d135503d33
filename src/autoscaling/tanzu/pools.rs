//! Which node pools a file of TKG settings has, and their sizes.

use super::input::{Entry, Input};
use super::keys::{PLAN, POOLS, PROD_WORKERS, PoolKeys, WORKERS};
use super::{Report, values};

pub(super) struct Pool {
    /// Its place in [`POOLS`].
    pub index: usize,
    pub min: i32,
    pub max: i32,
}

/// The pools that the file's plan has or, if it names none, those that it gives a size.
pub(super) fn read(input: &Input, report: &mut Report<'_>) -> Vec<Pool> {
    let Some(plan) = input.get(PLAN) else { return sized(input, without_plan(input), report) };
    let counts = match plan.text.to_ascii_lowercase().as_str() {
        "dev" | "devcc" => dev(input, plan, report),
        "prod" | "prodcc" => prod(input, plan, report).unwrap_or_default(),
        _ => {
            // It may be the user's own plan, or a slip that explains why a size is missing.
            let faults = report.faults.len();
            let pools = sized(input, without_plan(input), report);
            let tell = if report.faults.len() > faults { Report::fault } else { Report::notice };
            let message =
                format!("{}: {:?} is neither dev nor prod; ignored", plan.name, plan.text);
            tell(report, Some(plan.line), message);
            return pools;
        }
    };
    sized(input, counts, report)
}

fn sized(input: &Input, counts: Counts, report: &mut Report<'_>) -> Vec<Pool> {
    let pools = counts.into_iter();
    pools.filter_map(|(index, count)| pool(input, index, count.as_ref(), report)).collect()
}

/// The place of each pool, and its worker count, which stands in for a missing bound.
type Counts = Vec<(usize, Option<Entry>)>;

fn without_plan(input: &Input) -> Counts {
    let is_there = |(index, keys): &(usize, &PoolKeys)| {
        *index == 0
            || input.get(keys.min).or(input.get(keys.max)).is_some()
            || input.get(keys.count).is_some_and(|count| count.text != "0")
    };
    let pools = POOLS.iter().enumerate().filter(is_there);
    let mut counts: Counts =
        pools.map(|(index, keys)| (index, input.get(keys.count).cloned())).collect();
    if let [(_, only @ None)] = &mut counts[..] {
        *only = input.get(WORKERS).cloned();
    }
    counts
}

fn dev(input: &Input, plan: &Entry, report: &mut Report<'_>) -> Counts {
    let others = POOLS[1..].iter().flat_map(|keys| [keys.min, keys.max, keys.count]);
    for Entry { name, line, .. } in others.filter_map(|key| input.get(key)) {
        report.notice(Some(*line), format!("{name}: the plan {} has one pool; ignored", plan.text));
    }
    let count = input.get(POOLS[0].count).or(input.get(WORKERS)).cloned();
    vec![(0, Some(count.unwrap_or_else(|| default_count(plan, 1))))]
}

fn prod(input: &Input, plan: &Entry, report: &mut Report<'_>) -> Option<Counts> {
    let given: Vec<_> = POOLS.iter().filter_map(|keys| input.get(keys.count)).cloned().collect();
    let counts = if given.len() == POOLS.len() {
        given
    } else {
        for Entry { name, line, .. } in given {
            let why = format!("the plan {} takes the counts of all three pools or none", plan.text);
            report.notice(Some(line), format!("{name}: {why}; ignored"));
        }
        let all = input.get(WORKERS).cloned().unwrap_or_else(|| default_count(plan, PROD_WORKERS));
        let total = all.parse(values::count, report)?;
        let share = |index| Entry {
            name: format!("pool {index}'s share of {}", all.name),
            line: all.line,
            text: (total / 3 + i32::from(index < total % 3)).to_string(),
        };
        (0..3).map(share).collect()
    };
    let sizes: Vec<_> = counts.iter().map(|count| count.parse(values::count, report)).collect();
    let total: i64 = sizes.into_iter().map(|size| size.map(i64::from)).sum::<Option<_>>()?;
    if total < PROD_WORKERS.into() {
        let fault = format!(
            "{}: {} needs at least {PROD_WORKERS} workers, and the counts add up to {total}",
            plan.name, plan.text
        );
        report.fault(Some(plan.line), fault);
        return None;
    }
    // A pool with no workers and no sizes has nothing to scale.
    let scales = |(index, count): &(usize, Entry)| {
        count.text != "0" || input.get(POOLS[*index].min).or(input.get(POOLS[*index].max)).is_some()
    };
    let counts = counts.into_iter().enumerate().filter(scales);
    Some(counts.map(|(index, count)| (index, Some(count))).collect())
}

fn default_count(plan: &Entry, count: i32) -> Entry {
    let name = format!("the default {}", WORKERS.flat);
    Entry { name, line: plan.line, text: count.to_string() }
}

fn pool(
    input: &Input,
    index: usize,
    count: Option<&Entry>,
    report: &mut Report<'_>,
) -> Option<Pool> {
    let keys = &POOLS[index];
    let mut bound = |key, read: fn(&str) -> Result<i32, String>| {
        let Some(entry) = input.get(key).or(count) else {
            let fault =
                format!("{}: required, unless {} is set", input.spell(key), keys.count.flat);
            report.fault(None, fault);
            return None;
        };
        Some((entry, entry.parse(read, report)?))
    };
    let (min, max) = (bound(keys.min, values::count), bound(keys.max, values::max_size));
    let ((min_entry, min), (max_entry, max)) = min.zip(max)?;
    if min > max {
        let fault =
            format!("{}: {min} is above {}, which is {max}", min_entry.name, max_entry.name);
        report.fault(Some(min_entry.line), fault);
    }
    Some(Pool { index, min, max })
}
