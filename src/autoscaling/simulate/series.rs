//! A quantity that changes in steps.

/// How many points a chart has.
pub const POINTS: usize = 300;

/// A value, its peak and its integral. Times are seconds from the start of the run.
#[derive(Clone, Default)]
pub struct Gauge {
    value: i128,
    since: f64,
    area: f64,
    peak: i128,
}

impl Gauge {
    pub fn add(&mut self, time: f64, change: i64) {
        self.area = self.area(time);
        self.since = time;
        self.value += i128::from(change);
        self.peak = self.peak.max(self.value);
    }

    pub fn area(&self, end: f64) -> f64 {
        self.area + self.value as f64 * (end - self.since)
    }

    pub fn peak(&self) -> usize {
        self.peak as usize
    }
}

/// Every value that it has had for some time.
#[derive(Clone, Default)]
pub struct Series {
    value: i128,
    steps: Vec<(f64, f64)>,
}

impl Series {
    pub fn add(&mut self, time: f64, change: i64) {
        if change != 0 {
            self.value += i128::from(change);
            self.steps.pop_if(|(last, _)| *last == time);
            self.steps.push((time, self.value as f64));
        }
    }

    /// The highest value in each of [`POINTS`] equal spans, in `unit`s, so that no peak is lost.
    pub fn peaks(&self, end: f64, unit: f64) -> Vec<f64> {
        let (mut steps, mut value) = (self.steps.iter().peekable(), 0.0);
        let spans = (0..POINTS).map(|index| {
            let [from, to] = [index, index + 1].map(|edge| end * edge as f64 / POINTS as f64);
            while let Some((_, next)) = steps.next_if(|(time, _)| *time <= from) {
                value = *next;
            }
            let mut peak = value;
            while let Some((_, next)) = steps.next_if(|(time, _)| *time < to) {
                (value, peak) = (*next, peak.max(*next));
            }
            peak / unit
        });
        spans.collect()
    }
}
