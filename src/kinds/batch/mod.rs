//! The group `batch`.

mod cron_job;
mod indexes;
mod job;
mod job_spec;
mod job_status;
mod schedule;

use crate::registry::Kind;

pub fn kinds() -> Vec<Kind> {
    vec![cron_job::kind(), job::kind()]
}
