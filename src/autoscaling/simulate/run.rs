//! Plays a load through the model, once.

use std::time::Duration;

use simulation::{Config, Record, Simulation, Time};

use super::input::LONGEST;
use super::input::load::{Action, Load};
use super::input::prices::Price;
use super::outcome::Outcome;
use super::tally::Tally;
use super::words::{duration, number};

/// After the load, a cluster that has woken this often in this long will never come to rest.
const RESTLESS: (usize, Duration) = (50, Duration::from_secs(86_400));

pub struct Run<'a> {
    simulation: Simulation,
    load: &'a Load,
    tally: Tally,
    /// Hears how far it has come.
    progress: &'a dyn Fn(Duration),
}

impl<'a> Run<'a> {
    pub fn new(simulation: Simulation, load: &'a Load, progress: &'a dyn Fn(Duration)) -> Self {
        Self { simulation, load, tally: Tally::new(load.start), progress }
    }

    /// Runs for `length`, or else until the load has ended and the cluster is at rest.
    pub fn play(mut self, length: Option<Duration>, prices: &[Price]) -> Result<Outcome, String> {
        let Load { start, actions, .. } = self.load;
        let limit = *start + length.unwrap_or(LONGEST);
        // Replicas at the very start take the place of the manifests'.
        let first = actions
            .partition_point(|(time, action)| time == start && matches!(action, Action::Scale(..)));
        actions[..first].iter().try_for_each(|(_, action)| self.act(action))?;
        self.simulation.start_ready();
        self.collect()?;
        for together in actions[first..]
            .chunk_by(|a, b| a.0 == b.0)
            .take_while(|together| together[0].0 <= limit)
        {
            self.advance(together[0].0)?;
            together.iter().try_for_each(|(_, action)| self.act(action))?;
        }
        self.advance(self.load.end.min(limit))?;
        let is_restless = match length {
            Some(_) => self.advance(limit).map(|()| false)?,
            None => !self.come_to_rest(limit)?,
        };
        let end = if length.is_some() || is_restless {
            self.simulation.now()
        } else {
            self.tally.last_change.max(self.load.end)
        };
        self.simulation.close_spans();
        for record in self.simulation.take_records() {
            self.tally.add(Record { at: end, ..record });
        }
        let outcome = self.tally.finish(
            end,
            self.simulation.pools(),
            prices,
            self.simulation.waiting().collect(),
        );
        Ok(Outcome { is_restless, ..outcome })
    }

    fn act(&mut self, action: &Action) -> Result<(), String> {
        match action {
            Action::Submit(task) => self.simulation.submit(task).map_err(|_| self.too_large()),
            Action::Scale(workload, replicas) => {
                let key = &self.load.workloads[*workload];
                self.simulation.scale(key.kind, &key.namespace, &key.name, *replicas);
                Ok(())
            }
        }
    }

    fn too_large(&self) -> String {
        let (limits, time) = (Config::default(), self.simulation.now().since(self.load.start));
        let [pods, machines] =
            [limits.max_pods, limits.max_machines].map(|limit| number(limit as f64, 0));
        format!(
            "after {}, the cluster is past the limit of {pods} Pods or {machines} Machines at once",
            duration(time.as_secs_f64())
        )
    }

    /// Goes a due time at a time, so that records don't pile up.
    fn advance(&mut self, target: Time) -> Result<(), String> {
        loop {
            self.simulation
                .advance(self.simulation.next_due().map_or(target, |due| due.min(target)));
            self.collect()?;
            if self.simulation.now() >= target {
                return Ok(());
            }
        }
    }

    fn collect(&mut self) -> Result<(), String> {
        if self.simulation.has_met_a_limit() {
            return Err(self.too_large());
        }
        self.simulation.take_records().into_iter().for_each(|record| self.tally.add(record));
        (self.progress)(self.simulation.now().since(self.load.start));
        Ok(())
    }

    /// Says whether it did.
    fn come_to_rest(&mut self, limit: Time) -> Result<bool, String> {
        let mut wakes = 0;
        while let Some(due) = self.simulation.next_due() {
            wakes = if self.tally.running_tasks > 0 { 0 } else { wakes + 1 };
            let patience = self.tally.last_task.max(self.load.end) + RESTLESS.1;
            if due > limit || (wakes > RESTLESS.0 && due > patience) {
                self.advance(if due > limit {
                    limit
                } else {
                    patience.max(self.simulation.now())
                })?;
                return Ok(false);
            }
            self.advance(due)?;
        }
        Ok(true)
    }
}
