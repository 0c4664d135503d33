//! Grows one group, or a set of similar ones, for the Pods that need it.

use std::time::Duration;

use super::deadlines::Deadlines;
use super::expander::{self, Choice};
use super::groups::{Group, Survey};
use super::limits::{Leeway, Share};
use super::pending::{Backlog, Needs, blame};
use super::report::Report;
use super::{balance, estimator, resize};
use crate::fit::{Fitter, Hosts};
use crate::names::{Name, fingerprint};
use crate::objects::{Pod, Settings, count};
use crate::reasons::{Misfit, Obstacle, WaitCause, histogram};
use crate::table::Notes;
use crate::world::{Event, World};

/// More Pods may be about to come, so the first must be this old.
const BATCHING_TIME: Duration = Duration::from_secs(2);
const GPU_BATCHING_TIME: Duration = Duration::from_secs(30);

#[derive(Clone, Copy, PartialEq)]
pub(super) enum ScaleUp {
    Nothing,
    Grown,
    AtMaxNodesTotal,
    /// No Node may be removed in this pass either.
    AwaitsMorePods,
}

/// What a scale-up works with.
pub(super) struct Grower<'a, 'w> {
    pub world: &'a mut World<'w>,
    pub settings: &'a Settings,
    pub survey: &'a mut Survey,
    pub report: &'a Report,
    pub deadlines: &'a mut Deadlines,
    /// The fingerprint of the last refusal that each Pod was told.
    pub told: &'a mut Notes<Pod, u64>,
    pub chance: &'a mut fastrand::Rng,
}

/// How one group stands to the backlogs.
struct Standing {
    /// Why it can't grow at all.
    obstacle: Option<Obstacle>,
    /// Why each backlog's Pods wouldn't fit its new Node.
    misfits: Vec<Vec<Misfit>>,
}

impl Standing {
    fn takes(&self, backlog: usize) -> bool {
        self.obstacle.is_none() && self.misfits[backlog].is_empty()
    }
}

pub(super) fn obstacle(group: &Group, leeway: &Leeway) -> Option<Obstacle> {
    match &group.template {
        _ if !group.is_healthy() => Some(Obstacle::NotReady),
        _ if group.is_backed_off => Some(Obstacle::Backoff),
        _ if group.headroom() == 0 => Some(Obstacle::MaxReplicas),
        None => Some(Obstacle::NotReady),
        Some(template) => {
            let exceeded = leeway.exceeded_by(Share::of_template(template));
            (!exceeded.is_empty()).then_some(Obstacle::ResourceLimit(exceeded))
        }
    }
}

impl Grower<'_, '_> {
    pub fn scale_up(&mut self, hosts: &mut Hosts, needs: &Needs) -> ScaleUp {
        let backlogs = &needs.backlogs[..];
        if backlogs.is_empty() && !needs.has_answered {
            return ScaleUp::Nothing;
        }
        let most = self.settings.max_nodes_total.unwrap_or(i32::MAX);
        let is_full = self.survey.schedulable >= most;
        if !is_full && self.awaits_more_pods(needs) {
            return ScaleUp::AwaitsMorePods;
        }
        let leeway = Leeway::to_grow(self.world, &self.settings.limits, self.survey);
        let standings = self.standings(hosts, backlogs, &leeway);
        let room = (most - self.survey.expected_nodes()).max(0);
        let choices =
            if is_full { Vec::new() } else { self.choices(hosts, backlogs, &standings, room) };
        let priorities = self.world.priorities.as_ref().and_then(|parsed| parsed.as_ref().ok());
        let mut choices = expander::narrow(
            choices,
            &self.settings.expanders,
            priorities,
            &self.survey.groups,
            backlogs,
        );
        let choice = match choices.len() {
            0 => None,
            1 => choices.pop(),
            many => Some(choices.swap_remove(self.chance.u32(..many as u32) as usize)),
        };
        let grown = choice.as_ref().filter(|choice| self.grow(choice, backlogs, &leeway));
        let mut placed = vec![0; backlogs.len()];
        for (index, count) in grown.iter().flat_map(|choice| &choice.estimate.placed) {
            placed[*index] = *count;
        }
        for (index, backlog) in backlogs.iter().enumerate() {
            let (placed, left) = backlog.pods.split_at(placed[index]);
            if let Some(choice) = grown {
                blame(
                    self.world,
                    placed,
                    WaitCause::Provisioning(self.survey.groups[choice.group].name().clone()),
                );
            }
            let has_taker = standings.iter().any(|standing| standing.takes(index));
            match (has_taker, room) {
                (true, 0) => blame(self.world, left, WaitCause::MaxNodesTotal),
                // The next pass says why these still wait, and its cause answers for this one too.
                (true, _) => {}
                (false, _) => {
                    blame(self.world, left, wait_cause(&self.survey.groups, &standings, index))
                }
            }
            if is_full {
                self.refuse(backlog, || "max total nodes in cluster reached".to_owned());
            } else if choice.is_none() && !has_taker {
                self.refuse(backlog, || refusal(&standings, index));
            }
            if choice.is_none() && (!has_taker || room == 0) {
                self.close_case(backlog);
            }
        }
        match grown {
            Some(_) => ScaleUp::Grown,
            None if is_full => ScaleUp::AtMaxNodesTotal,
            None => ScaleUp::Nothing,
        }
    }

    /// Leaves a queue out of the next passes, if nothing about it is open or depends on other Pods.
    fn close_case(&mut self, backlog: &Backlog) {
        let (now, has_gpus) = (self.world.now, backlog.shape.requests.gpus > 0);
        let age = if has_gpus { GPU_BATCHING_TIME } else { BATCHING_TIME };
        if let Some(queue) = backlog.queue.and_then(|key| self.world.queues.all.get_mut(&key)) {
            queue.is_answered = !queue.sees_domains
                && queue.is_stuck()
                && queue.pods.len() == backlog.pods.len()
                && backlog.pods.iter().any(|(_, created)| *created + age <= now);
        }
    }

    fn awaits_more_pods(&mut self, needs: &Needs) -> bool {
        let mut are_new = |only_gpus: bool, age| {
            let backlogs = needs.backlogs.iter();
            let backlogs = backlogs.filter(|backlog| !only_gpus || backlog.shape.requests.gpus > 0);
            let oldest =
                backlogs.flat_map(|backlog| &backlog.pods).map(|(_, created)| *created).min();
            oldest.is_some_and(|oldest| !self.deadlines.reached(oldest + age))
        };
        (!needs.has_answered && are_new(false, BATCHING_TIME))
            || (!needs.has_answered_gpus && are_new(true, GPU_BATCHING_TIME))
    }

    fn standings(&self, hosts: &mut Hosts, backlogs: &[Backlog], leeway: &Leeway) -> Vec<Standing> {
        let groups = self.survey.groups.iter();
        let standings = groups.map(|group| {
            let mark = hosts.mark();
            let slot = group.template.as_ref().map(|template| hosts.push(&template.host));
            let misfits =
                backlogs.iter().map(|backlog| match slot.and_then(|slot| hosts.get(slot)) {
                    Some(host) => Fitter::new(hosts, &backlog.shape, backlog.pinned.as_ref())
                        .misfits(hosts, host),
                    None => Vec::new(),
                });
            let misfits = misfits.collect();
            hosts.undo_to(mark);
            Standing { obstacle: obstacle(group, leeway), misfits }
        });
        standings.collect()
    }

    /// `room` is what `maxNodesTotal` leaves.
    fn choices(
        &self,
        hosts: &mut Hosts,
        backlogs: &[Backlog],
        standings: &[Standing],
        room: i32,
    ) -> Vec<Choice> {
        let groups = &self.survey.groups;
        let choices = groups.iter().enumerate().filter_map(|(index, group)| {
            let template = group.template.as_ref()?;
            let taken: Vec<_> =
                (0..backlogs.len()).filter(|backlog| standings[index].takes(*backlog)).collect();
            let is_similar = |other: &usize| {
                let ignored = &self.settings.balancing_ignored_labels;
                *other != index
                    && taken.iter().all(|backlog| standings[*other].takes(*backlog))
                    && groups[*other]
                        .template
                        .as_ref()
                        .is_some_and(|theirs| balance::are_similar(template, theirs, ignored))
            };
            let others =
                if self.settings.balance && !taken.is_empty() { 0..groups.len() } else { 0..0 };
            let similar: Vec<_> = others.filter(is_similar).collect();
            let headroom = similar
                .iter()
                .map(|other| groups[*other].headroom())
                .fold(group.headroom(), i32::saturating_add);
            let limit = usize::try_from(headroom.min(room)).unwrap_or(0);
            let estimate = estimator::estimate(hosts, &template.host, backlogs, &taken, limit);
            (estimate.nodes > 0).then_some(Choice { group: index, similar, estimate })
        });
        choices.collect()
    }

    /// Says whether every group that should grow did.
    fn grow(&mut self, choice: &Choice, backlogs: &[Backlog], leeway: &Leeway) -> bool {
        let groups = &mut self.survey.groups;
        let Some(template) = &groups[choice.group].template else { return false };
        let nodes = leeway.cap(Share::of_template(template), count(choice.estimate.nodes));
        let sharing = [choice.group].into_iter().chain(choice.similar.iter().copied());
        let mut steps = Vec::new();
        for (index, increase) in balance::share(groups, sharing, nodes) {
            let group = &mut groups[index];
            if resize::grow(self.world, self.report, group, increase).is_err() {
                self.deadlines.look_again();
                return false;
            }
            steps.push(format!(
                "{{{} {}->{} (max: {})}}",
                group.set.group_id(),
                group.target - increase,
                group.target,
                group.max
            ));
        }
        let placed = choice
            .estimate
            .placed
            .iter()
            .flat_map(|(index, count)| &backlogs[*index].pods[..*count]);
        for (id, _) in placed.take(if self.world.is_live() { usize::MAX } else { 0 }) {
            self.told.take(*id);
            if let Some(pod) = self.world.get(*id) {
                let message = || format!("pod triggered scale-up: [{}]", steps.join(" "));
                self.world.event(&*pod, Event::Normal("TriggeredScaleUp"), message);
            }
        }
        true
    }

    /// Tells the Pods that haven't heard these reasons.
    fn refuse(&mut self, backlog: &Backlog, reasons: impl FnOnce() -> String) {
        if !self.world.is_live() {
            return;
        }
        let message = format!("pod didn't trigger scale-up: {}", reasons());
        let mark = fingerprint(&message);
        for (id, _) in &backlog.pods {
            if self.told.set(*id, mark) != Some(mark)
                && let Some(pod) = self.world.get(*id)
            {
                self.world.event(&*pod, Event::Normal("NotTriggerScaleUp"), || message.clone());
            }
        }
    }

    /// Raises each group to its minimum, and says whether any grew.
    pub fn enforce_minimums(&mut self) -> bool {
        let mut leeway = Leeway::to_grow(self.world, &self.settings.limits, self.survey);
        let mut room = self
            .settings
            .max_nodes_total
            .map_or(i32::MAX, |most| most - self.survey.expected_nodes());
        let mut has_grown = false;
        for group in self.survey.groups.iter_mut().filter(|group| group.target < group.min) {
            let Some(template) =
                group.template.clone().filter(|_| obstacle(group, &leeway).is_none())
            else {
                continue;
            };
            let share = Share::of_template(&template);
            let increase = leeway.cap(share, group.min - group.target).min(room);
            if increase <= 0 {
                continue;
            }
            if resize::grow(self.world, self.report, group, increase).is_ok() {
                leeway.spend(share, increase);
                room -= increase;
                has_grown = true;
            }
            self.deadlines.look_again();
        }
        has_grown
    }
}

/// Upstream's reasons: a group that can't grow gives its obstacle, whether or not the Pod fits.
fn refusal(standings: &[Standing], backlog: usize) -> String {
    histogram(standings.iter().flat_map(|standing| match &standing.obstacle {
        Some(obstacle) => vec![obstacle.clone()],
        None => standing.misfits[backlog].iter().cloned().map(Obstacle::Misfit).collect(),
    }))
}

/// The true cause: only the groups that the Pod fits are to blame.
fn wait_cause(groups: &[Group], standings: &[Standing], backlog: usize) -> WaitCause {
    let named = || groups.iter().map(Group::name).zip(standings);
    let fitting = named().filter(|(_, standing)| standing.misfits[backlog].is_empty());
    let blocked: Vec<(Name, _)> = fitting
        .filter_map(|(name, standing)| Some((name.clone(), standing.obstacle.clone()?)))
        .collect();
    if !blocked.is_empty() {
        return WaitCause::Blocked(blocked);
    }
    let misfits = named().flat_map(|(name, standing)| {
        standing.misfits[backlog]
            .iter()
            .map(move |misfit| (name.clone(), Obstacle::Misfit(misfit.clone())))
    });
    WaitCause::FitsNoPool(misfits.collect())
}
