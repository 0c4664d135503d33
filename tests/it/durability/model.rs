//! A model of one object, and a search for an order of calls that explains what clients saw.

use std::collections::HashSet;

/// An object's content. Every write has its own, so it also stands for a resourceVersion.
pub type Stamp = u64;

#[derive(Clone, Copy, Debug)]
pub enum Operation {
    Get,
    Create(Stamp),
    Put { over: Stamp, new: Stamp },
    Patch(Stamp),
    Delete,
}

/// A status code, and the stamp of the object in the body if there is one.
pub type Answer = (u16, Option<Stamp>);

#[derive(Debug)]
pub struct Call {
    pub operation: Operation,
    /// `None` if the server died first: the call then may or may not have taken effect.
    pub answer: Option<Answer>,
    /// Ticks of a clock that all clients share.
    pub began: u64,
    pub ended: u64,
}

fn perform(operation: Operation, state: Option<Stamp>) -> (Answer, Option<Stamp>) {
    use Operation::{Create, Delete, Get, Patch, Put};
    match (operation, state) {
        (Create(new), None) => ((201, Some(new)), Some(new)),
        (_, None) => ((404, None), None),
        (Get, _) => ((200, state), state),
        (Put { over, new }, Some(current)) if over == current => ((200, Some(new)), Some(new)),
        (Create(_) | Put { .. }, _) => ((409, None), state),
        (Patch(new), _) => ((200, Some(new)), Some(new)),
        (Delete, _) => ((200, None), None),
    }
}

/// Whether the calls, each taking effect at one instant of its span, can lead from `first` to `last`.
pub fn is_linearizable(first: Option<Stamp>, calls: &[Call], last: Option<Stamp>) -> bool {
    let mut frontier = vec![(first, (0..calls.len()).collect::<Vec<_>>())];
    let mut explored = HashSet::new();
    while let Some((state, pending)) = frontier.pop() {
        let answered = pending.iter().filter(|&&index| calls[index].answer.is_some());
        let earliest_end = answered.map(|&index| calls[index].ended).min();
        if earliest_end.is_none() && state == last {
            return true;
        }
        for &index in &pending {
            let call = &calls[index];
            let (answer, state) = perform(call.operation, state);
            let may_be_next = earliest_end.is_none_or(|end| call.began < end);
            if may_be_next && call.answer.is_none_or(|seen| seen == answer) {
                let rest: Vec<_> = pending.iter().copied().filter(|&it| it != index).collect();
                if explored.insert((state, rest.clone())) {
                    frontier.push((state, rest));
                }
            }
        }
    }
    false
}

#[test]
fn the_search_tells_possible_histories_from_impossible_ones() {
    use Operation::{Get, Patch, Put};
    let saw = |operation, stamp, began, ended| Call {
        operation,
        answer: Some((200, Some(stamp))),
        began,
        ended,
    };
    let unanswered = || Call { answer: None, ..saw(Patch(2), 2, 0, 1) };
    let put = |new| saw(Put { over: 1, new }, new, 0, 9);
    for (what, calls, last, possible) in [
        ("an overlapping read", vec![saw(Patch(2), 2, 0, 3), saw(Get, 1, 1, 2)], 2, true),
        ("a stale read", vec![saw(Patch(2), 2, 0, 1), saw(Get, 1, 2, 3)], 2, false),
        ("a lost write", vec![saw(Patch(2), 2, 0, 1)], 1, false),
        ("two winners", vec![put(2), put(3)], 3, false),
        ("an unanswered write that landed", vec![unanswered()], 2, true),
        ("an unanswered write that did not", vec![unanswered()], 1, true),
        ("a read of what was then lost", vec![unanswered(), saw(Get, 2, 2, 3)], 1, false),
    ] {
        assert_eq!(is_linearizable(Some(1), &calls, Some(last)), possible, "{what}");
    }
}
