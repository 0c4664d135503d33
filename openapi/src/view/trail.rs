//! The path of a view.

use std::fmt;

use apimachinery::field::FieldPath;

use crate::builtin::rows::Field;

/// The deepest field of any kind is 15 steps down, and a rule may add a few.
const MAX_STEPS: usize = 20;
/// No built-in map is within another, so one of these is for a key and the rest for rules.
const MAX_TEXTS: usize = 4;

/// A `FieldPath` that holds its own steps, so that a view can be returned with it. It allocates
/// nothing, and becomes text only for a fault.
#[derive(Clone, Copy, Default)]
pub struct Trail<'a> {
    steps: [Step; MAX_STEPS],
    texts: [&'a str; MAX_TEXTS],
    step_count: u8,
    text_count: u8,
}

#[derive(Clone, Copy, Default)]
enum Step {
    /// A field of the tables, by its position.
    Declared(u16),
    /// In three bytes, which keeps a step in four. No request holds a longer list.
    Index([u8; 3]),
    /// This and `Key` take the next of the texts.
    #[default]
    Field,
    Key,
}

impl<'a> Trail<'a> {
    /// `self.name`, for a path that upstream reports although no field has it.
    pub fn field(self, name: &'a str) -> Self {
        self.with_text(Step::Field, name)
    }

    /// `self[key]`.
    pub fn key(self, key: &'a str) -> Self {
        self.with_text(Step::Key, key)
    }

    /// `self[index]`.
    pub fn index(self, index: usize) -> Self {
        let [low, middle, high, ..] = index.to_le_bytes();
        self.with(Step::Index([low, middle, high]))
    }

    /// The path without its last step.
    pub fn parent(mut self) -> Self {
        if let Some(last) = self.step_count.checked_sub(1) {
            self.step_count = last;
            let has_text = matches!(self.steps[usize::from(last)], Step::Field | Step::Key);
            self.text_count -= u8::from(has_text);
        }
        self
    }

    /// Lends this path to code that takes a `FieldPath`.
    pub fn lend<T>(self, to: impl FnOnce(&FieldPath<'_>) -> T) -> T {
        to(&FieldPath::Root(&self.to_string()))
    }

    pub(super) fn declared(self, position: u16) -> Self {
        self.with(Step::Declared(position))
    }

    pub(super) fn enter(&mut self, position: u16) {
        self.push(Step::Declared(position));
    }

    fn with(mut self, step: Step) -> Self {
        self.push(step);
        self
    }

    fn push(&mut self, step: Step) {
        debug_assert!(usize::from(self.step_count) < MAX_STEPS, "{self} is too deep");
        if let Some(slot) = self.steps.get_mut(usize::from(self.step_count)) {
            *slot = step;
            self.step_count += 1;
        }
    }

    fn with_text(mut self, step: Step, text: &'a str) -> Self {
        debug_assert!(usize::from(self.text_count) < MAX_TEXTS, "{self} has too many texts");
        let Some(slot) = self.texts.get_mut(usize::from(self.text_count)) else { return self };
        *slot = text;
        self.text_count += 1;
        self.with(step)
    }
}

impl fmt::Display for Trail<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut texts = self.texts.iter().copied();
        for (depth, step) in self.steps[..self.step_count.into()].iter().enumerate() {
            let dot = if depth == 0 { "" } else { "." };
            match *step {
                Step::Declared(position) => write!(f, "{dot}{}", Field::at(position).name.text()),
                Step::Field => write!(f, "{dot}{}", texts.next().unwrap_or_default()),
                Step::Key => write!(f, "[{}]", texts.next().unwrap_or_default()),
                Step::Index([a, b, c]) => write!(f, "[{}]", u32::from_le_bytes([a, b, c, 0])),
            }?;
        }
        Ok(())
    }
}

impl<'a> From<&'a str> for Trail<'a> {
    fn from(path: &'a str) -> Self {
        if path.is_empty() { Self::default() } else { Self::default().field(path) }
    }
}

impl From<Trail<'_>> for String {
    fn from(path: Trail<'_>) -> Self {
        path.to_string()
    }
}
