//! The controllers' work queue. A job waits in it at most once, and never runs twice at a time.

use std::collections::{BTreeSet, HashMap, HashSet, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use storage::Revision;
use tokio::time::{Instant, sleep_until};

const FIRST_RETRY: Duration = Duration::from_secs(1);
const LONGEST_RETRY: Duration = Duration::from_secs(60);

/// Something to look at, by its store key or its name.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Job {
    Collect(Arc<str>),
    EmptyNamespace(Arc<str>),
    Definition(Arc<str>),
    /// An Event, unless it was written again after this revision.
    Expire(Arc<str>, Revision),
    Autoscaler(Arc<str>),
}

#[derive(Default)]
pub struct Queue {
    ready: VecDeque<Job>,
    /// The jobs that are ready, or will be when their current run ends.
    wanted: HashSet<Job>,
    running: HashSet<Job>,
    timers: BTreeSet<(Instant, Job)>,
    due: HashMap<Job, Instant>,
    /// The latest delay of each job whose last run failed.
    backoff: HashMap<Job, Duration>,
}

impl Queue {
    pub fn add(&mut self, job: Job) {
        if self.wanted.insert(job.clone()) && !self.running.contains(&job) {
            self.ready.push_back(job);
        }
    }

    /// Adds the job later, in place of any earlier such request.
    pub fn add_after(&mut self, job: Job, delay: Duration) {
        self.cancel_timer(&job);
        if let Some(due) = Instant::now().checked_add(delay) {
            self.timers.insert((due, job.clone()));
            self.due.insert(job, due);
        }
    }

    pub fn cancel_timer(&mut self, job: &Job) {
        if let Some(due) = self.due.remove(job) {
            self.timers.remove(&(due, job.clone()));
        }
    }

    pub fn start_next(&mut self) -> Option<Job> {
        let job = self.ready.pop_front()?;
        self.wanted.remove(&job);
        self.running.insert(job.clone());
        Some(job)
    }

    pub fn finish(&mut self, job: &Job) {
        self.running.remove(job);
        self.backoff.remove(job);
        if self.wanted.contains(job) {
            self.ready.push_back(job.clone());
        }
    }

    /// Finishes a job and adds it again later: twice as late with each failure in a row.
    pub fn fail(&mut self, job: Job) {
        let delay = self.backoff.get(&job).map_or(FIRST_RETRY, |last| LONGEST_RETRY.min(*last * 2));
        self.finish(&job);
        self.backoff.insert(job.clone(), delay);
        self.add_after(job, delay);
    }

    /// Waits for the earliest timer and adds its job. Cancel-safe.
    pub async fn timer(&mut self) {
        let Some((due, job)) = self.timers.first().cloned() else {
            return std::future::pending().await;
        };
        sleep_until(due).await;
        self.cancel_timer(&job);
        self.add(job);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_job_asked_for_while_it_runs_runs_once_more() {
        let (mut queue, job) = (Queue::default(), Job::Collect("a".into()));
        queue.add(job.clone());
        queue.add(job.clone());
        assert_eq!(queue.start_next(), Some(job.clone()));
        queue.add(job.clone());
        queue.add(job.clone());
        assert_eq!(queue.start_next(), None);
        queue.finish(&job);
        assert_eq!([queue.start_next(), queue.start_next()], [Some(job), None]);
    }

    #[test]
    fn retries_slow_down_until_the_job_succeeds() {
        let (mut queue, job) = (Queue::default(), Job::Collect("a".into()));
        let fail = |queue: &mut Queue| {
            queue.fail(job.clone());
            queue.backoff[&job].as_secs()
        };
        assert_eq!([(); 8].map(|()| fail(&mut queue)), [1, 2, 4, 8, 16, 32, 60, 60]);
        queue.finish(&job);
        assert_eq!(fail(&mut queue), 1);
    }
}
