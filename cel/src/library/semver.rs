//! Functions of semantic versions.

use std::rc::Rc;

use crate::value::Semver;
use crate::value::Value::{Bool, Semver as V, Str};

overloads! { meter;
    "semver(string) Semver" | "semver(string, bool) Semver", [Str(text), rest @ ..] => {
        meter.scan(text.len())?;
        V(Rc::new(Semver::read(text, matches!(rest, [Bool(true)]))?))
    };
    "isSemver(string) bool" | "isSemver(string, bool) bool", [Str(text), rest @ ..] =>
        meter.scan(text.len()).map(|()| Semver::read(text, matches!(rest, [Bool(true)])).is_ok())?;
    "Semver::major() int", [V(version)] => version.numbers[0] as i64;
    "Semver::minor() int", [V(version)] => version.numbers[1] as i64;
    "Semver::patch() int", [V(version)] => version.numbers[2] as i64;
    "Semver::compareTo(Semver) int", [V(a), V(b)] => a.compare(b, meter)? as i64;
    "Semver::isLessThan(Semver) bool", [V(a), V(b)] => a.compare(b, meter)?.is_lt();
    "Semver::isGreaterThan(Semver) bool", [V(a), V(b)] => a.compare(b, meter)?.is_gt();
}
