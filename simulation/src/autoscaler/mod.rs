//! The cluster autoscaler: a pass every ten seconds, of which only those run that could differ
//! from the one before.

mod backoff;
mod balance;
mod blockers;
mod deadlines;
mod estimator;
mod expander;
mod failures;
mod groups;
mod limits;
mod outlook;
mod pending;
mod removal;
mod report;
mod resize;
mod scale_down;
mod scale_up;
mod templates;
mod unneeded;

use std::mem;
use std::sync::Arc;

pub(crate) use backoff::Backoff;
pub(crate) use blockers::Utilization;
use deadlines::{Deadlines, SCAN_INTERVAL};
use groups::Survey;
pub(crate) use groups::group_limits;
use outlook::Outlook;
use removal::Removal;
use report::Report;
use scale_down::Cooldowns;
use scale_up::{Grower, ScaleUp};
pub(crate) use templates::daemons_for;
use unneeded::Finder;

use crate::cluster::Cluster;
use crate::objects::{MachineSet, Node, Pod, Settings};
use crate::reasons::{KeepCause, WaitCause};
use crate::table::{Id, Notes};
use crate::time::Time;
use crate::world::World;

/// One run of the autoscaler. A change of its settings ends it, and all that it remembers.
pub(crate) struct Autoscaler {
    pub settings: Arc<Settings>,
    /// The time of the last pass, whether it was run or skipped.
    last_pass: Time,
    /// The version of the cluster that the last pass started from.
    seen: Option<u64>,
    /// When a pass could first come to another result in an unchanged cluster.
    wake: Time,
    survey: Survey,
    outlook: Option<Outlook>,
    finder: Finder,
    cooldowns: Cooldowns,
    removals: Vec<Removal>,
    report: Report,
    told: Notes<Pod, u64>,
    chance: fastrand::Rng,
}

impl Autoscaler {
    pub fn start(world: &mut World, settings: Arc<Settings>) -> Self {
        release_nodes(world, &settings);
        let mut report = Report::default();
        report.announce_start(world);
        Self {
            settings,
            last_pass: world.now,
            seen: None,
            wake: Time::MAX,
            survey: Survey::default(),
            outlook: None,
            finder: Finder::default(),
            cooldowns: Cooldowns::default(),
            removals: Vec::new(),
            report,
            told: Notes::default(),
            chance: fastrand::Rng::with_seed(world.config.seed),
        }
    }

    pub fn stop(self, world: &mut World) {
        release_nodes(world, &self.settings);
        if world.settings.is_none() {
            Report::withdraw(world);
        }
        for (id, node) in
            world.nodes.iter().map(|(id, node)| (id, node.clone())).collect::<Vec<_>>()
        {
            world.close_keep(id, &node);
        }
    }

    /// The first pass at or after `time` that is still to come.
    pub fn pass_at(&self, time: Time) -> Time {
        let passes =
            time.since(self.last_pass).as_millis().div_ceil(SCAN_INTERVAL.as_millis()).max(1);
        u32::try_from(passes).map_or(Time::MAX, |passes| self.last_pass + SCAN_INTERVAL * passes)
    }

    /// Whether the cluster has changed since the last pass.
    pub fn is_behind(&self, cluster: &Cluster) -> bool {
        self.seen != Some(cluster.version)
    }

    fn next_pass(&self, cluster: &Cluster) -> Time {
        if self.is_behind(cluster) || cluster.config.every_pass {
            return self.last_pass + SCAN_INTERVAL;
        }
        self.pass_at(self.finder.next_recheck().map_or(self.wake, |recheck| recheck.min(self.wake)))
    }

    pub fn next_due(&self, cluster: &Cluster) -> Option<Time> {
        let removals = self.removals.iter().map(|removal| removal.due);
        removals.chain([self.next_pass(cluster)]).min().filter(|due| *due < Time::MAX)
    }

    /// Counts the passes up to and including `time` as run. None of them may have been due.
    pub fn skip_to(&mut self, time: Time) {
        let late = time.since(self.last_pass).as_millis() % SCAN_INTERVAL.as_millis();
        self.last_pass =
            self.last_pass.max(Time::from_unix_millis(time.unix_millis() - late as i64));
    }

    /// Does one thing that is due, and says whether there was one.
    pub fn step(&mut self, world: &mut World) -> bool {
        if let Some(index) = self.removals.iter().position(|removal| removal.due <= world.now) {
            if !self.removals[index].proceed(world, &self.settings, &self.report) {
                self.removals.remove(index);
                self.seen = None;
            }
            return true;
        }
        let is_due = self.next_pass(world) <= world.now && world.now < Time::MAX;
        self.skip_to(world.now);
        if is_due {
            self.finder.begin_pass(world.now, !self.is_behind(world) && self.wake > world.now);
            self.seen = Some(world.version);
            let mut deadlines = Deadlines::new(world.now);
            self.pass(world, &mut deadlines);
            self.wake = deadlines.next;
            let unneeded = &self.finder.unneeded;
            let groups = &self.survey.groups;
            self.report.update(world, &self.survey, |group| {
                unneeded.iter().filter(|each| groups[each.group].id == group.id).count()
            });
        }
        is_due
    }

    fn pass(&mut self, world: &mut World, deadlines: &mut Deadlines) {
        let settings = &*self.settings.clone();
        self.survey = Survey::take(world, settings, mem::take(&mut self.survey), deadlines);
        let before = self.outlook.take();
        if !self.repair_groups(world, settings, deadlines) {
            self.finder.unneeded.clear();
            return;
        }
        self.outlook = Outlook::of(world, settings, &self.survey);
        let is_as_before = before.zip(self.outlook.as_ref()).is_some_and(|(a, b)| a.is_like(b));

        // Everything that is done to the hosts from here on is a trial.
        let mut hosts = mem::take(&mut world.hosts);
        let mark = hosts.mark();
        let draining =
            self.removals.iter().find(|removal| removal.drains).map(|removal| removal.node);
        let survey = &self.survey;
        let needs =
            pending::place(world, &mut hosts, settings, survey, draining, is_as_before, deadlines);
        let scale_up = self.grower(world, settings, deadlines).scale_up(&mut hosts, &needs);
        self.finder.update(world, &mut hosts, settings, &self.survey, deadlines);
        hosts.undo_to(mark);
        world.hosts = hosts;

        if scale_up == ScaleUp::Grown {
            self.cooldowns.added = Some(world.now);
        }
        let most = settings.max_nodes_total.filter(|_| scale_up == ScaleUp::AtMaxNodesTotal);
        self.report.complain(
            world,
            most.map(|most| {
                ("MaxNodesTotalReached", format!("Max total nodes in cluster reached: {most}"))
            }),
        );
        self.scale_down(world, settings, scale_up, deadlines);
        if settings.enforce_minimum && self.grower(world, settings, deadlines).enforce_minimums() {
            self.cooldowns.added = Some(world.now);
        }
    }

    /// Deals with failed scale-ups, and says whether the pass goes on.
    fn repair_groups(
        &mut self,
        world: &mut World,
        settings: &Settings,
        deadlines: &mut Deadlines,
    ) -> bool {
        for group in &mut self.survey.groups {
            failures::review_request(world, settings, &self.report, group, deadlines);
            failures::remove_unregistered(world, &self.report, group, deadlines);
        }
        if self.survey.counts.is_overwhelmed_by(self.survey.counts.unready) {
            self.report
                .complain(world, Some(("ClusterUnhealthy", "Cluster is unhealthy".to_owned())));
            let cause = Arc::new(WaitCause::ClusterUnhealthy);
            for pod in world
                .queues
                .all
                .values()
                .flat_map(|queue| queue.pods.keys())
                .copied()
                .collect::<Vec<_>>()
            {
                world.blame_wait(pod, &cause);
            }
            for (node, _) in self.survey.groups.iter().flat_map(|group| &group.nodes) {
                world.blame_keep(*node, &KeepCause::ClusterUnhealthy);
            }
            return false;
        }
        let mut is_corrected = false;
        for group in &mut self.survey.groups {
            failures::remove_failed(world, group, deadlines);
            is_corrected |= failures::correct_target(world, settings, group, deadlines);
        }
        !is_corrected
    }

    fn grower<'a, 'w>(
        &'a mut self,
        world: &'a mut World<'w>,
        settings: &'a Settings,
        deadlines: &'a mut Deadlines,
    ) -> Grower<'a, 'w> {
        let Self { survey, report, told, chance, .. } = self;
        Grower { world, settings, survey, report, deadlines, told, chance }
    }

    fn scale_down(
        &mut self,
        world: &mut World,
        settings: &Settings,
        scale_up: ScaleUp,
        deadlines: &mut Deadlines,
    ) {
        let hold = match scale_up {
            ScaleUp::AwaitsMorePods => Some((world.now + SCAN_INTERVAL, KeepCause::Queued)),
            _ => self.cooldowns.last(settings),
        };
        for each in scale_down::pick(
            world,
            settings,
            &self.survey,
            &self.finder.unneeded,
            &self.removals,
            hold,
            deadlines,
        ) {
            match Removal::start(
                world,
                settings,
                &self.report,
                &self.survey.groups[each.group],
                each.node,
                !each.is_empty,
            ) {
                Ok(removal) => {
                    self.removals.push(removal);
                    self.cooldowns.deleted = Some(world.now);
                }
                Err(_) => {
                    self.cooldowns.failed = Some(world.now);
                    return deadlines.look_again();
                }
            }
        }
    }

    /// The back-off that a pool is in.
    pub fn backoff(&self, set: Id<MachineSet>) -> Option<&Backoff> {
        let group =
            self.survey.groups.iter().find(|group| group.id == set && group.is_backed_off)?;
        group.memory.backoff.as_ref()
    }

    pub fn is_healthy(&self, set: Id<MachineSet>) -> bool {
        self.survey.groups.iter().all(|group| group.id != set || group.is_healthy())
    }

    /// Since when a Node has been unneeded, and when that will be long enough.
    pub fn unneeded(&self, node: Id<Node>) -> Option<(Time, Time)> {
        let found = self.finder.unneeded.iter().find(|each| each.node == node)?;
        Some((
            found.since,
            scale_down::timer_end(found, &self.survey.groups[found.group], &self.settings),
        ))
    }

    /// The cool-down that ends last, and when.
    pub fn cooldown(&self) -> Option<(Time, KeepCause)> {
        self.cooldowns.last(&self.settings)
    }

    /// When a Node that couldn't be emptied is looked at again.
    pub fn recheck(&self, node: Id<Node>, now: Time) -> Option<Time> {
        self.finder.recheck_of(node, now)
    }
}

fn release_nodes(world: &mut World, settings: &Settings) {
    for id in world.nodes.iter().map(|(id, _)| id).collect::<Vec<_>>() {
        removal::release(world, settings, id);
    }
}
