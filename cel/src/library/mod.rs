//! The operators and functions that rules can call.
//!
//! Each module lists its overloads: signatures for the checker, then the arguments that the
//! evaluator matches and what it does with them. In a signature `A` and `B` are type variables,
//! and `Ordered` stands for each type in [`ORDERED`].

/// Lists overloads, whose bodies may use the meter under the given name.
macro_rules! overloads {
    ($meter:ident; $($($signature:literal)|+, $args:pat $(if $guard:expr)? => $body:expr;)*) => {
        pub(super) const OVERLOADS: &[super::Overload] = &[$(super::Overload {
            signatures: &[$($signature),+],
            run: |args, #[allow(unused_variables)] $meter| match args {
                $args $(if $guard)? => Ok(Some($body.into())),
                _ => Ok(None),
            },
        }),*];
    };
}

pub mod authorizer;
mod convert;
mod format;
pub mod lists;
mod net;
mod operators;
mod optional;
pub mod printf;
mod quantity;
mod regex;
mod semver;
mod signature;
mod strings;
mod time;
mod url;

use std::collections::HashMap;
use std::sync::LazyLock;

pub use convert::is_conversion;
pub use regex::{Pattern, Patterns, takes_pattern};
pub use signature::Signature;

use crate::meter::{Fault, Meter, NO_OVERLOAD};
use crate::value::{Outcome, Value};

const ORDERED: [&str; 8] =
    ["int", "uint", "double", "bool", "duration", "timestamp", "string", "bytes"];

/// Yields nothing if the arguments are meant for another overload.
type Run = for<'a> fn(&[Value<'a>], &mut Meter) -> Result<Option<Value<'a>>, Fault>;

struct Overload {
    signatures: &'static [&'static str],
    run: Run,
}

/// All overloads of one name.
#[derive(Default)]
pub struct Function {
    pub signatures: Vec<Signature>,
    runs: Vec<Run>,
}

static FUNCTIONS: LazyLock<HashMap<&str, Function>> = LazyLock::new(|| {
    let modules = [
        operators::OVERLOADS,
        convert::OVERLOADS,
        strings::OVERLOADS,
        printf::OVERLOADS,
        regex::OVERLOADS,
        lists::OVERLOADS,
        optional::OVERLOADS,
        time::OVERLOADS,
        url::OVERLOADS,
        net::OVERLOADS,
        quantity::OVERLOADS,
        semver::OVERLOADS,
        format::OVERLOADS,
        authorizer::OVERLOADS,
    ];
    let mut functions = HashMap::<_, Function>::new();
    for overload in modules.into_iter().flatten() {
        for text in overload.signatures {
            // A signature without `Ordered` is read once.
            let variants = if text.contains("Ordered") { &ORDERED[..] } else { &ORDERED[..1] };
            for (name, signature) in variants.iter().map(|each| signature::parse(text, each)) {
                functions.entry(name).or_default().signatures.push(signature);
            }
            functions.entry(signature::name(text)).or_default().runs.push(overload.run);
        }
    }
    functions
});

/// The function or operator called `name`.
pub fn find(name: &str) -> Option<&'static Function> {
    FUNCTIONS.get(name)
}

impl Function {
    /// Runs the overload that takes `args`. Only values of the type `dyn` can fit none.
    pub fn call<'a>(&self, name: &str, args: &[Value<'a>], meter: &mut Meter) -> Outcome<'a> {
        for run in &self.runs {
            if let Some(value) = run(args, meter)? {
                return Ok(value);
            }
        }
        Err(mismatch(name, args))
    }
}

/// How much the message says depends on the function, and for an operator on its first operand.
fn mismatch(name: &str, args: &[Value]) -> Fault {
    use Value::{Bool, Bytes, Double, Duration, Int, List, Str, Time, Uint};
    match (name, args) {
        ("!_" | "@in" | "contains" | "startsWith" | "endsWith", _)
        | ("_+_", [Bytes(_) | List(_), _])
        | ("_<_" | "_<=_" | "_>_" | "_>=_", [Bool(_) | Bytes(_), _]) => NO_OVERLOAD,
        ("-_", [Uint(_)]) | ("_%_", [Double(_), _]) => format!("no such overload: {name}").into(),
        ("size", _) => "no such overload: size".into(),
        (_, [Int(_) | Uint(_) | Double(_) | Str(_) | Duration(_) | Time(_), ..])
            if name.ends_with('_') || name == "matches" =>
        {
            NO_OVERLOAD
        }
        _ if name.ends_with('_') => format!("no such overload: {name}").into(),
        _ => {
            let types: Vec<_> = args.iter().map(Value::type_name).collect();
            format!("no such overload: {name}({})", types.join(", ")).into()
        }
    }
}
