//! The estimated prices of functions, and the sizes of their results.

use super::size::Size;
use crate::library::{Signature, authorizer};
use crate::types::Type;

/// The price of reading one byte.
const SCAN: f64 = 0.1;
/// How many states a pattern is taken to have for each of its bytes.
const STATES: f64 = 0.25;

/// What a price can depend on.
pub struct Argument {
    pub of: Type,
    pub size: Option<Size>,
    /// The size of its items, if it is a declared list.
    pub item_size: Option<Size>,
    /// Its value, if it is a literal integer.
    pub integer: Option<i64>,
}

impl Argument {
    pub fn size(&self) -> Size {
        self.size.unwrap_or(Size::UNKNOWN)
    }

    fn scan(&self) -> u64 {
        self.size().priced(SCAN)
    }

    /// The type and the size of a list's items.
    fn items(&self) -> Option<(&Type, Size)> {
        Some((self.of.parameters("list")?.first()?, self.item_size.unwrap_or(Size::UNKNOWN)))
    }
}

/// The price of one overload without that of its arguments, and its result's size if it has a rule.
pub fn price(name: &str, overload: &Signature, args: &[Argument]) -> (u64, Option<Size>) {
    let takes = |position: usize, name| overload.parameters[position] == Type::Plain(name);
    let takes_text = || takes(0, "string") || takes(0, "bytes");
    let takes_list = |position: usize| overload.parameters[position].parameters("list").is_some();
    let sized = |price, size| (price, Some(size));
    let price = match (name, args) {
        ("_+_", [a, b]) if takes_list(0) => return sized(1, a.size() + b.size()),
        ("_+_", [a, b]) if takes_text() => {
            return sized((a.size() + b.size()).priced(SCAN), a.size() + b.size());
        }
        ("_==_", [a, b]) if a.of == b.of => equality(a, b),
        ("_==_" | "_!=_", [a, b]) => a.scan().min(b.scan()),
        ("_<_" | "_<=_" | "_>_" | "_>=_", [a, b]) if takes_text() => a.scan().min(b.scan()),
        ("@in", [_, list]) if takes_list(1) => list.size().priced(1.0),

        ("bytes", [text]) if takes(0, "string") => {
            let Size { min, max } = text.size();
            return sized(text.scan(), Size { min, max: max.wrapping_mul(4) });
        }
        ("string", [bytes]) if takes(0, "bytes") => {
            return sized(bytes.scan(), Size { min: bytes.size().min / 4, ..bytes.size() });
        }
        ("strings.quote", [text]) => {
            let Size { min, max } = text.size();
            let max = max.wrapping_mul(2).wrapping_add(2);
            return sized(text.scan(), Size { min: min.wrapping_add(2), max });
        }
        ("url" | "lowerAscii" | "upperAscii" | "substring" | "trim", [text, ..]) => {
            return sized(text.scan(), text.size());
        }
        ("replace", [text, old, new, ..]) => {
            let size = replaced(text.size(), old.size(), new.size());
            return sized(text.size().priced(2.0 * SCAN), size);
        }
        ("split", [text, _, limit @ ..]) => {
            let limit = limit.first().and_then(|limit| limit.integer).map(i64::cast_unsigned);
            let parts = Size::at_most(limit.unwrap_or(text.size().max));
            return sized(text.size().priced(2.0 * SCAN), parts);
        }
        ("join", [list, separator @ ..]) => {
            let size = joined(list, separator.first());
            return sized(size.priced(SCAN), size);
        }
        ("find" | "findAll", [text, pattern, ..]) => {
            return sized(matching(text, pattern), Size::at_most(text.size().max));
        }
        ("matches", [text, pattern]) if overload.method => matching(text, pattern),
        ("contains", [text, part]) => text.scan().saturating_mul(part.scan()),
        ("startsWith" | "endsWith", [_, text]) | ("format", [text, _]) => text.scan(),

        ("isSorted" | "sum" | "min" | "max" | "indexOf" | "lastIndexOf", [target, ..]) => {
            traversal(target)
        }
        ("sets.contains" | "sets.intersects" | "sets.equivalent", [a, b]) => {
            let passes = if name == "sets.equivalent" { 2.0 } else { 1.0 };
            (a.size() * b.size()).priced(passes).saturating_add(1)
        }

        ("ip", _) if overload.method => 1,
        ("ip" | "isIP" | "cidr" | "isCIDR", [text])
        | ("quantity" | "isQuantity" | "semver" | "isSemver", [text, ..]) => text.scan(),
        ("ip.isCanonical", [text]) => text.size().priced(2.0 * SCAN),
        ("containsIP" | "containsCIDR", [_, other]) => {
            let parsing = if takes(1, "string") { other.scan() } else { 0 };
            parsing.saturating_add(if name == "containsIP" { 4 } else { 7 })
        }
        ("validate", [_, text]) => Size::at_most(text.scan()).priced(128.0 * STATES),
        ("check", _) => authorizer::CHECK_PRICE,
        ("fieldSelector" | "labelSelector", [_, text]) => {
            authorizer::selector_price(text.size().max)
        }
        _ if name.ends_with("{}") => 40,
        _ => 1,
    };
    (price, None)
}

/// The price of `==` between two values of one type.
fn equality(left: &Argument, right: &Argument) -> u64 {
    match left.of {
        Type::Plain("net.IP" | "net.CIDR" | "kubernetes.Quantity" | "kubernetes.Semver") => 1,
        Type::Plain("kubernetes.NamedFormat") => Size::at_most(64).priced(SCAN),
        Type::Plain("kubernetes.URL") => right.size.unwrap_or(Size::ONE).priced(SCAN),
        _ => left.scan().min(right.scan()),
    }
}

fn matching(text: &Argument, pattern: &Argument) -> u64 {
    (text.size() + Size::ONE).priced(SCAN).saturating_mul(pattern.size().priced(STATES))
}

/// The price of going once through a list or a string.
fn traversal(target: &Argument) -> u64 {
    let each = match target.items() {
        None => return target.scan(),
        Some((Type::Plain("string" | "bytes"), size)) => size.priced(SCAN).saturating_add(1),
        Some(_) => 1,
    };
    target.size().max.saturating_mul(each)
}

fn joined(list: &Argument, separator: Option<&Argument>) -> Size {
    let Size { min, max } = list.size();
    let gaps = Size { min: min.saturating_sub(1), max: max.saturating_sub(1) };
    let parts = list.items().map_or(Size::exactly(0), |(_, size)| list.size() * size);
    separator.map_or(parts, |separator| parts + separator.size() * gaps)
}

fn replaced(text: Size, old: Size, new: Size) -> Size {
    let bound = |text: u64, old: u64, new: u64, keeps_length: bool| match old {
        // The empty string is found before each character, and at the end.
        0 => text.saturating_add(1).saturating_mul(new).saturating_add(text),
        _ if keeps_length => text,
        _ => ((text as f64 / old as f64).ceil() as u64).saturating_mul(new),
    };
    Size {
        min: bound(text.min, old.max, new.min, new.min >= old.max),
        max: bound(text.max, old.min, new.max, new.max <= old.min),
    }
}
