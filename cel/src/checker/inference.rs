//! The inference of type variables.

use std::cell::Cell;

use crate::types::Type;

/// A short rule can describe a type of any size, so each walk over types has a bound.
pub const MAX_STEPS: usize = 256;

/// What has been inferred about the type variables of one expression.
#[derive(Default)]
pub struct Inference {
    bindings: Vec<Option<Type>>,
    /// The bindings that the current attempt has replaced.
    undo: Vec<(usize, Option<Type>)>,
    /// The steps of the current walk.
    steps: Cell<usize>,
}

impl Inference {
    /// Makes `count` new variables and returns the number of the first.
    pub fn reserve(&mut self, count: usize) -> usize {
        let first = self.bindings.len();
        self.bindings.resize(first + count, None);
        first
    }

    pub fn fresh(&mut self) -> Type {
        Type::Variable(self.reserve(1))
    }

    /// Fills in what is known. A type that is too large comes out as an error.
    pub fn resolve(&self, of: &Type) -> Type {
        self.complete(of, &Type::Variable)
    }

    /// Fills in what is known, and `dyn` for the rest.
    pub fn settle(&self, of: &Type) -> Type {
        self.complete(of, &|_| Type::Dyn)
    }

    fn complete(&self, of: &Type, unbound: &dyn Fn(usize) -> Type) -> Type {
        self.steps.set(0);
        let filled = self.fill(of, unbound);
        if self.step(0) { filled } else { Type::Error }
    }

    /// Counts steps, and says whether the walk may go on.
    fn step(&self, count: usize) -> bool {
        self.steps.update(|steps| steps + count);
        self.steps.get() <= MAX_STEPS
    }

    fn fill(&self, of: &Type, unbound: &dyn Fn(usize) -> Type) -> Type {
        if !self.step(of.size()) {
            return Type::Error;
        }
        of.substitute(&mut |variable| match &self.bindings[variable] {
            Some(bound) => self.fill(bound, unbound),
            None => unbound(variable),
        })
    }

    /// Whether each of `given` fits its counterpart in `wanted`. Only a success binds variables.
    pub fn fit(&mut self, given: &[Type], wanted: &[Type]) -> bool {
        self.steps.set(0);
        let fits = self.unify_all(given, wanted);
        while let Some((variable, before)) = self.undo.pop() {
            if !fits {
                self.bindings[variable] = before;
            }
        }
        fits
    }

    pub fn fit_one(&mut self, given: &Type, wanted: &Type) -> bool {
        self.fit(std::slice::from_ref(given), std::slice::from_ref(wanted))
    }

    fn unify_all(&mut self, given: &[Type], wanted: &[Type]) -> bool {
        given.len() == wanted.len() && given.iter().zip(wanted).all(|(a, b)| self.unify(a, b))
    }

    fn unify(&mut self, given: &Type, wanted: &Type) -> bool {
        match (given, wanted) {
            _ if given == wanted => true,
            _ if !self.step(1) => false,
            (other, Type::Variable(variable)) | (Type::Variable(variable), other) => {
                self.bind(*variable, other)
            }
            _ if given.is_dynamic() || wanted.is_dynamic() => true,
            (Type::Plain("null"), other) | (other, Type::Plain("null")) => other.is_nullable(),
            (Type::Generic("type", _), Type::Generic("type", _)) => true,
            (Type::Generic(name, ours), Type::Generic(other_name, theirs)) => {
                name == other_name && self.unify_all(ours, theirs)
            }
            _ => false,
        }
    }

    fn bind(&mut self, variable: usize, to: &Type) -> bool {
        let before = self.bindings[variable].clone();
        let general = match &before {
            Some(bound) if !self.unify(to, bound) => return false,
            Some(bound) => to.most_general(bound),
            None => to.clone(),
        };
        if self.mentions(&general, variable) {
            return before.is_some() || self.fill(to, &Type::Variable) == Type::Variable(variable);
        }
        self.bindings[variable] = Some(general);
        self.undo.push((variable, before));
        true
    }

    fn mentions(&self, within: &Type, variable: usize) -> bool {
        match within {
            _ if !self.step(1) => true,
            Type::Variable(own) if *own == variable => true,
            Type::Variable(own) => {
                self.bindings[*own].as_ref().is_some_and(|bound| self.mentions(bound, variable))
            }
            Type::Generic(_, parameters) => parameters.iter().any(|p| self.mentions(p, variable)),
            _ => false,
        }
    }
}
