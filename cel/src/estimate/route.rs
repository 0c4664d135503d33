//! The way from a variable to a part of its value, by which that part's size is looked up.

use std::cell::RefCell;
use std::rc::Rc;

use super::size::Size;
use crate::declaration::{Declaration, Layout};
use crate::escape::{is_reserved, unescape};

#[derive(Clone, Copy)]
pub enum Step<'a> {
    /// A variable or a field, as the expression spells it.
    Name(&'a str),
    /// Any item of a list, or any value of a map.
    Element,
    Key,
    Position,
}

/// A list of steps that behaves as the Go slice in which Kubernetes keeps it. One that has room to
/// spare shares it with all that are made from it, so the last of them overwrites the others' next
/// step. That decides some estimates: in `self.a.all(x, x.b.all(y, y == x.c))`, the inner loop is
/// taken to run as often as `x.c` is long.
#[derive(Clone, Default)]
pub struct Route<'a> {
    steps: Rc<RefCell<Vec<Step<'a>>>>,
    length: usize,
}

impl<'a> Route<'a> {
    pub fn then(&self, step: Step<'a>) -> Self {
        let length = self.length + 1;
        // A slice doubles when it is full.
        if self.length == 0 || self.length.is_power_of_two() {
            let steps = [&self.steps.borrow()[..self.length], &[step]].concat();
            return Self { steps: Rc::new(RefCell::new(steps)), length };
        }
        let mut steps = self.steps.borrow_mut();
        match steps.get_mut(self.length) {
            Some(earlier) => *earlier = step,
            None => steps.push(step),
        }
        Self { steps: Rc::clone(&self.steps), length }
    }

    /// The size of what this leads to, after one more step if there is a `last`. The first step
    /// counts as the way to `subject`, whatever it is.
    pub fn size(&self, subject: &Declaration, last: Option<Step<'a>>) -> Option<Size> {
        let steps = self.steps.borrow();
        let (_, steps) = steps[..self.length].split_first()?;
        let mut steps = steps.iter().copied().chain(last);
        let mut reached = subject;
        while let Some(step) = steps.next() {
            reached = match (step, &reached.layout) {
                (Step::Name(name), _) if !is_reserved(name) => {
                    reached.field(&unescape(name)?).filter(|field| field.has_type())?
                }
                (Step::Element, _) => reached.elements()?,
                // Kubernetes takes keys to be empty.
                (Step::Key, Layout::Map(_)) => {
                    return steps.next().is_none().then_some(Size::exactly(0));
                }
                _ => return None,
            };
        }
        Some(Size::at_most(reached.max_size))
    }
}
