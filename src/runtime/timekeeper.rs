//! Sets a server's clock, and keeps it with the data, so that no restart takes time back.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use apimachinery::ApiError;
use apimachinery::time::Time;
use chrono::{SubsecRound, TimeDelta};
use serde::{Deserialize, Serialize};

use super::clock::system_time;
use super::{Clock, ClockMode, Ids, Reading, compute};

/// In the data directory. One that has only ever been on the system's time has none.
const FILE: &str = "CLOCK";

/// The file's content. While a clock runs, the file says how to work out how far it can have come.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Saved {
    time: String,
    system_time: String,
    speed: u32,
    starts: u64,
}

pub struct Timekeeper {
    pub mode: ClockMode,
    pub clock: Clock,
    /// Absent if there is nothing to keep, or nowhere.
    file: Option<PathBuf>,
    /// How many servers have kept time there before.
    starts: u64,
}

impl Timekeeper {
    /// `newest` tells the latest time in the store, if that holds anything. It is asked only
    /// where no clock was kept.
    pub async fn open(
        mode: ClockMode,
        directory: Option<&Path>,
        newest: impl FnOnce() -> Option<Time>,
    ) -> Result<Self, String> {
        let file = directory.map(|directory| directory.join(FILE));
        let saved = file.as_deref().map(read).transpose()?.flatten();
        let reached = saved.map(|(reading, _)| reading.now());
        let reached = reached.or_else(|| Some(newest()?.max(system_time())));
        let now = system_time();
        let time = match mode {
            ClockMode::Manual => reached.map_or(Clock::START, next_whole_second),
            _ => reached.map_or(now, |reached| reached.max(now)),
        };
        let is_systems = mode == ClockMode::Real && time == now;
        if mode == ClockMode::Real && !is_systems {
            tracing::warn!("the data's clock ran ahead of the system's, and goes on from {time}");
        }
        let reading = Reading { time, system_time: now, speed: mode.speed() };
        let keeper = Self {
            mode,
            clock: if is_systems { Clock::default() } else { Clock::new(reading) },
            file: file.filter(|_| !is_systems || saved.is_some()),
            starts: saved.map_or(0, |(_, starts)| starts),
        };
        keeper.save(reading).await.map_err(|error| error.to_string())?;
        Ok(keeper)
    }

    /// Only on a manual clock can a run be repeated.
    pub fn ids(&self, seed: u64) -> Ids {
        match self.mode {
            ClockMode::Manual => Ids::seeded(seed, self.starts, self.clock.clone()),
            _ => Ids::default(),
        }
    }

    /// Sets the clock, once the file has the new time.
    pub async fn set(&self, time: Time) -> Result<(), ApiError> {
        let reading = Reading::new(time, self.mode.speed());
        self.save(reading).await?;
        self.clock.set(reading);
        Ok(())
    }

    /// Notes that no time passes until the next start. If that fails, the next start assumes some has.
    pub async fn close(&self) {
        if self.mode != ClockMode::Manual {
            let _ = self.save(Reading::new(self.clock.now(), 0)).await;
        }
    }

    async fn save(&self, Reading { time, system_time, speed }: Reading) -> Result<(), ApiError> {
        let Some(path) = self.file.clone() else { return Ok(()) };
        let (time, system_time) = (time.to_rfc3339(), system_time.to_rfc3339());
        let saved = Saved { time, system_time, speed, starts: self.starts.wrapping_add(1) };
        compute(true, move || {
            write(&path, &saved).map_err(|error| {
                ApiError::unclassified(format!("cannot write {}: {error}", path.display()))
            })
        })
        .await
    }
}

fn next_whole_second(time: Time) -> Time {
    (time + (TimeDelta::seconds(1) - TimeDelta::nanoseconds(1))).trunc_subsecs(0)
}

fn read(path: &Path) -> Result<Option<(Reading, u64)>, String> {
    let parse = |bytes: Vec<u8>| -> Result<_, Box<dyn std::error::Error>> {
        let Saved { time, system_time, speed, starts } = serde_json::from_slice(&bytes)?;
        Ok((Reading { time: time.parse()?, system_time: system_time.parse()?, speed }, starts))
    };
    match std::fs::read(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        bytes => bytes.map_err(Into::into).and_then(parse).map(Some).map_err(|error| {
            let advice = "without it the clock goes on from the newest object";
            format!("cannot read {}: {error}; {advice}", path.display())
        }),
    }
}

fn write(path: &Path, saved: &Saved) -> io::Result<()> {
    let directory = path.parent().unwrap_or(path);
    let mut draft = tempfile::NamedTempFile::with_prefix_in(FILE, directory)?;
    draft.write_all(&serde_json::to_vec(saved)?)?;
    draft.as_file().sync_all()?;
    draft.persist(path)?;
    std::fs::File::open(directory)?.sync_all()
}
