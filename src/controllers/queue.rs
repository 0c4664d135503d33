//! The controllers' work queue. A job waits in it at most once, and never runs twice at a time.

use std::collections::{BTreeSet, HashMap, HashSet, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use tokio::time::{Instant, sleep_until};

/// Something to look at, by its store key or its name.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Job {
    Collect(Arc<str>),
    EmptyNamespace(Arc<str>),
    Definition(Arc<str>),
    Expire(Arc<str>),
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
        if self.wanted.contains(job) {
            self.ready.push_back(job.clone());
        }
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
}
