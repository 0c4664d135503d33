//! The model as its drivers see it.

use std::mem;
use std::sync::Arc;
use std::time::Duration;

use crate::api::{Api, Refusal};
use crate::autoscaler::Autoscaler;
use crate::cluster::{Cluster, Work};
use crate::config::{Config, Part};
use crate::history::Record;
use crate::kind::Kind;
use crate::objects::Object;
use crate::scheduler::{self, Scheduler};
use crate::task::Task;
use crate::time::Time;
use crate::workloads::{budget, cron_job, daemon_set, deployment, job, replica_set, stateful_set};
use crate::world::{Event, Outcome, Recorder, World};
use crate::{kubelet, machines};

/// A cluster, its controllers and its clock.
pub struct Simulation {
    pub(crate) cluster: Cluster,
    pub(crate) autoscaler: Option<Autoscaler>,
    scheduler: Scheduler,
    recorder: Recorder,
    names: fastrand::Rng,
}

impl Simulation {
    /// An empty cluster, at the time `now`.
    pub fn new(config: Config, now: Time) -> Self {
        Self {
            names: fastrand::Rng::with_seed(config.seed),
            cluster: Cluster::new(config, now),
            autoscaler: None,
            scheduler: Scheduler::default(),
            recorder: Recorder::default(),
        }
    }

    /// The simulated time.
    pub fn now(&self) -> Time {
        self.cluster.now
    }

    /// Takes in an object that was created or changed. One that is as the model has it, such as
    /// the echo of its own write, changes nothing.
    pub fn observe(&mut self, object: Object) {
        self.cluster.observe(object);
    }

    /// Learns that an object is gone. `namespace` is empty for a kind that has none.
    pub fn forget(&mut self, kind: Kind, namespace: &str, name: &str) {
        self.cluster.forget(kind, &namespace.into(), &name.into());
    }

    /// Does one piece of what is due now, through `api`, and says whether there was any. A piece
    /// is at most a few thousand writes, and most are one or two.
    pub fn step(&mut self, api: &mut dyn Api) -> bool {
        self.step_with(Some(api))
    }

    /// When there is next something to do, which may be now. `None` means that the cluster is at
    /// rest until it is changed. One with a CronJob, or with a pool that keeps failing, never is.
    pub fn next_due(&self) -> Option<Time> {
        let cluster = &self.cluster;
        if self.is_scheduling() || self.is_restarting() || !cluster.unannounced.is_empty() {
            return Some(cluster.now);
        }
        let autoscaler =
            self.autoscaler.as_ref().and_then(|autoscaler| autoscaler.next_due(cluster));
        autoscaler
            .into_iter()
            .chain(cluster.agenda.next_due(cluster.now))
            .min()
            .map(|due| due.max(cluster.now))
    }

    /// Moves the time forward to `target`, or to what is due before it, and returns the new time.
    pub fn move_towards(&mut self, target: Time) -> Time {
        let (before, due) = (self.now(), self.next_due());
        let time = due.map_or(target, |due| due.min(target)).max(before);
        if let Some(autoscaler) = self.autoscaler.as_mut().filter(|_| time > before) {
            autoscaler.skip_to(if due == Some(time) {
                time - Duration::from_millis(1)
            } else {
                time
            });
        }
        self.cluster.now = time;
        time
    }

    /// Without an API server: does all that is due up to and including `target`.
    pub fn advance(&mut self, target: Time) {
        loop {
            while self.step_with(None) {}
            if self.now() >= target {
                return;
            }
            self.move_towards(target);
        }
    }

    /// Without an API server: settles the present, with every Machine a ready Node at once.
    pub fn start_ready(&mut self) {
        self.cluster.starting = true;
        self.advance(self.now());
        self.cluster.starting = false;
    }

    /// Without an API server: creates a task's Pods, or none if that would be too many.
    pub fn submit(&mut self, task: &Task) -> Result<(), Refusal> {
        let (mut world, ..) = self.parts(None);
        task.submit(&mut world)
    }

    /// Without an API server: sets the replicas of a Deployment, ReplicaSet, StatefulSet or
    /// MachineSet. It says whether there is one of that name.
    pub fn scale(&mut self, kind: Kind, namespace: &str, name: &str, replicas: i32) -> bool {
        self.cluster.scale(kind, &namespace.into(), &name.into(), replicas.max(0))
    }

    /// What has happened since the last call, if [`Config::history`] is on.
    pub fn take_records(&mut self) -> Vec<Record> {
        self.cluster.ledger.records.as_mut().map(mem::take).unwrap_or_default()
    }

    /// Records the waits and the kept Nodes that haven't ended, up to now. Call it at a run's end.
    pub fn close_spans(&mut self) {
        self.cluster.close_spans();
    }

    fn is_scheduling(&self) -> bool {
        self.cluster.queues.have_work() && self.cluster.config.runs(Part::Scheduler)
    }

    fn is_restarting(&self) -> bool {
        let wanted = self.cluster.settings.as_ref().filter(|_| self.cluster.is_autoscaled());
        wanted.map(Arc::as_ptr)
            != self.autoscaler.as_ref().map(|autoscaler| Arc::as_ptr(&autoscaler.settings))
    }

    fn parts<'a>(
        &'a mut self,
        api: Option<&'a mut dyn Api>,
    ) -> (World<'a>, &'a mut Scheduler, &'a mut Option<Autoscaler>) {
        let Self { cluster, autoscaler, scheduler, recorder, names } = self;
        (
            World { cluster, api, recorder, names, manager: "simulation", is_retry: false },
            scheduler,
            autoscaler,
        )
    }

    /// The controllers come first, then the scheduler, and the autoscaler sees what they leave.
    fn step_with<'a>(&'a mut self, api: Option<&'a mut dyn Api>) -> bool {
        let (is_scheduling, is_restarting) = (self.is_scheduling(), self.is_restarting());
        let (mut world, scheduler, autoscaler) = self.parts(api);
        let now = world.now;
        if !world.unannounced.is_empty() {
            for (about, warning) in mem::take(&mut world.unannounced) {
                world.event_about(
                    &about,
                    Event::Warning("SimulationWarning"),
                    Box::new(|| warning),
                );
            }
        } else if let Some(work) = world.agenda.next(now) {
            world.is_retry = world.agenda.is_retry(work);
            match run(&mut world, work) {
                Ok(()) => world.agenda.succeeded(work),
                Err(_) => world.agenda.failed(work, now),
            }
        } else if is_scheduling {
            world.manager = "default-scheduler";
            scheduler.step(&mut world);
        } else {
            world.manager = "cluster-autoscaler";
            if !is_restarting {
                return autoscaler.as_mut().is_some_and(|autoscaler| autoscaler.step(&mut world));
            }
            autoscaler.take().into_iter().for_each(|old| old.stop(&mut world));
            *autoscaler =
                world.settings.clone().map(|settings| Autoscaler::start(&mut world, settings));
        }
        true
    }
}

fn run(world: &mut World, work: Work) -> Outcome {
    fn by<T>(
        world: &mut World,
        manager: &'static str,
        sync: fn(&mut World, T) -> Outcome,
        id: T,
    ) -> Outcome {
        world.manager = manager;
        sync(world, id)
    }

    match work {
        Work::Node(id) => by(world, "node-controller", kubelet::sync_node, id),
        Work::Pod(id) => by(world, "kubelet", kubelet::sync_pod, id),
        Work::Release(id) => {
            scheduler::release(world, id);
            Ok(())
        }
        Work::ReplicaSet(id) => by(world, "replicaset-controller", replica_set::sync, id),
        Work::Deployment(id) => by(world, "deployment-controller", deployment::sync, id),
        Work::StatefulSet(id) => by(world, "statefulset-controller", stateful_set::sync, id),
        Work::DaemonSet(id) => by(world, "daemonset-controller", daemon_set::sync, id),
        Work::ControllerRevision(_) => Ok(()),
        Work::Job(id) => by(world, "job-controller", job::sync, id),
        Work::CronJob(id) => by(world, "cronjob-controller", cron_job::sync, id),
        Work::Budget(id) => by(world, "disruption-controller", budget::sync, id),
        Work::Machine(id) => by(world, "machine-controller", machines::machine::sync, id),
        Work::MachineSet(id) => by(world, "machineset-controller", machines::set::sync, id),
    }
}
