//! Label selectors: `zone in (a,b),tier>1,!gpu`.

use std::cmp::Ordering;
use std::collections::BTreeSet;
use std::fmt;

use super::StructuredSelector;
use crate::{go, validation};

/// Requirements on an object's labels, all of which must hold. The default matches everything.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct LabelSelector {
    requirements: Vec<Requirement>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
struct Requirement {
    key: String,
    test: Test,
}

#[derive(Debug, Clone, PartialEq, Eq)]
enum Test {
    Exists,
    Absent,
    Equal(String),
    In(BTreeSet<String>),
    NotIn(BTreeSet<String>),
    Compare(Ordering, i64),
}

impl LabelSelector {
    /// Parses a selector. The error is the message of the 400 that answers it.
    pub fn parse(selector: &str) -> Result<Self, String> {
        super::check_length("label", selector)?;
        let mut tokens = Tokens(selector);
        let mut requirements = Vec::new();
        if tokens.peek() == END {
            return Ok(Self { requirements });
        }
        let mut expected = "!, identifier, or 'end of string'";
        loop {
            let first = tokens.peek();
            if first != "!" && !is_identifier(first) {
                return Err(unexpected(first, expected));
            }
            let requirement = requirement(&mut tokens);
            requirements
                .push(requirement.map_err(|e| format!("unable to parse requirement: {e}"))?);
            match tokens.next() {
                END => return Ok(Self { requirements }),
                "," => expected = "identifier after ','",
                other => return Err(unexpected(other, "',' or 'end of string'")),
            }
        }
    }

    /// Whether it has no requirements, and so matches everything.
    pub fn is_empty(&self) -> bool {
        self.requirements.is_empty()
    }

    /// The labels that it demands, each with its only possible value.
    pub fn exact(&self) -> impl Iterator<Item = (&str, &str)> {
        self.requirements.iter().filter_map(|Requirement { key, test }| match test {
            Test::Equal(value) => Some((&**key, &**value)),
            Test::In(values) if values.len() == 1 => Some((key, values.first()?)),
            _ => None,
        })
    }

    /// Whether an object matches, given a way to look up its labels.
    pub fn matches<'a>(&self, label: impl Fn(&str) -> Option<&'a str>) -> bool {
        self.requirements.iter().all(|Requirement { key, test }| match (test, label(key)) {
            (Test::Exists, value) => value.is_some(),
            (Test::Absent, value) => value.is_none(),
            (Test::Equal(wanted), value) => value == Some(wanted),
            (Test::In(values), value) => value.is_some_and(|value| values.contains(value)),
            (Test::NotIn(values), value) => value.is_none_or(|value| !values.contains(value)),
            (Test::Compare(ordering, bound), value) => value
                .and_then(|value| value.parse::<i64>().ok())
                .is_some_and(|number| number.cmp(bound) == *ordering),
        })
    }
}

impl TryFrom<&StructuredSelector> for LabelSelector {
    /// In the words of upstream's `LabelSelectorAsSelector`.
    type Error = String;

    fn try_from(selector: &StructuredSelector) -> Result<Self, String> {
        let equalities = selector.match_labels.iter();
        let equalities = equalities.map(|(key, value)| {
            let checked = structured(key, "In", std::slice::from_ref(value))?;
            Ok(Requirement { test: Test::Equal(value.clone()), ..checked })
        });
        let expressions = selector.match_expressions.iter();
        let expressions =
            expressions.map(|each| structured(&each.key, &each.operator, &each.values));
        Ok(Self { requirements: equalities.chain(expressions).collect::<Result<_, _>>()? })
    }
}

fn structured(key: &str, operator: &str, values: &[String]) -> Result<Requirement, String> {
    let set = || values.iter().cloned().collect();
    let needed =
        values.is_empty().then_some("for 'in', 'notin' operators, values set can't be empty");
    let unwanted =
        (!values.is_empty()).then_some("values set must be empty for exists and does not exist");
    let (test, wrong_count) = match operator {
        "In" => (Test::In(set()), needed),
        "NotIn" => (Test::NotIn(set()), needed),
        "Exists" => (Test::Exists, unwanted),
        "DoesNotExist" => (Test::Absent, unwanted),
        _ => return Err(format!("{} is not a valid label selector operator", go::quote(operator))),
    };
    let shown = || if values.is_empty() { "null".into() } else { go::json(&values.into()) };
    let faults: Vec<_> = invalid("key", key, &validation::qualified_name(key))
        .into_iter()
        .chain(wrong_count.map(|why| format!("values: Invalid value: {}: {why}", shown())))
        .chain(values.iter().enumerate().filter_map(|(at, value)| value_fault(key, at, value)))
        .collect();
    if faults.is_empty() {
        Ok(Requirement { key: key.into(), test })
    } else {
        Err(go::aggregate(&faults))
    }
}

impl fmt::Display for LabelSelector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let list = |values: &BTreeSet<String>| Vec::from_iter(values.iter().cloned()).join(",");
        let mut sorted = Vec::from_iter(&self.requirements);
        sorted.sort_by_key(|requirement| &requirement.key);
        for (index, Requirement { key, test }) in sorted.into_iter().enumerate() {
            f.write_str(if index == 0 { "" } else { "," })?;
            match test {
                Test::Exists => write!(f, "{key}"),
                Test::Absent => write!(f, "!{key}"),
                Test::Equal(value) => write!(f, "{key}={value}"),
                Test::In(values) => write!(f, "{key} in ({})", list(values)),
                Test::NotIn(values) => write!(f, "{key} notin ({})", list(values)),
                Test::Compare(Ordering::Less, bound) => write!(f, "{key}<{bound}"),
                Test::Compare(_, bound) => write!(f, "{key}>{bound}"),
            }?;
        }
        Ok(())
    }
}

fn requirement(tokens: &mut Tokens<'_>) -> Result<Requirement, String> {
    let negated = tokens.eat("!");
    let key = tokens.identifier()?;
    if let Some(fault) = invalid("<nil>", key, &validation::qualified_name(key)) {
        return Err(fault);
    }
    let test = match tokens.peek() {
        _ if negated => Test::Absent,
        END | "," => Test::Exists,
        _ => match tokens.next() {
            "=" | "==" => Test::In(checked(key, [single_value(tokens)?].into())?),
            "!=" => Test::NotIn(checked(key, [single_value(tokens)?].into())?),
            "in" => Test::In(checked(key, value_set(tokens)?)?),
            "notin" => Test::NotIn(checked(key, value_set(tokens)?)?),
            ">" => Test::Compare(Ordering::Greater, bound(key, single_value(tokens)?)?),
            "<" => Test::Compare(Ordering::Less, bound(key, single_value(tokens)?)?),
            other => return Err(unexpected(other, "in, notin, =, ==, !=, gt, lt")),
        },
    };
    Ok(Requirement { key: key.to_owned(), test })
}

fn single_value<'a>(tokens: &mut Tokens<'a>) -> Result<&'a str, String> {
    if matches!(tokens.peek(), END | ",") { Ok("") } else { tokens.identifier() }
}

/// `(a,b)`. A value that is left out is the empty one.
fn value_set<'a>(tokens: &mut Tokens<'a>) -> Result<BTreeSet<&'a str>, String> {
    if !tokens.eat("(") {
        return Err(format!("found '{}' expected: '('", tokens.peek()));
    }
    if tokens.eat(")") {
        return Ok([""].into());
    }
    if tokens.peek() != "," && !is_identifier(tokens.peek()) {
        return Err(unexpected(tokens.peek(), "',', ')' or identifier"));
    }
    let mut values = BTreeSet::new();
    loop {
        match tokens.next() {
            "," => {
                let closed = tokens.eat(")");
                if closed || tokens.eat(",") || values.is_empty() {
                    values.insert("");
                }
                if closed {
                    return Ok(values);
                }
            }
            value if is_identifier(value) => {
                values.insert(value);
                if tokens.eat(")") {
                    return Ok(values);
                } else if tokens.peek() != "," {
                    return Err(unexpected(tokens.peek(), "',' or ')'"));
                }
            }
            other => return Err(unexpected(other, "',', or identifier")),
        }
    }
}

fn checked(key: &str, values: BTreeSet<&str>) -> Result<BTreeSet<String>, String> {
    let faults: Vec<_> =
        values.iter().enumerate().filter_map(|(i, value)| value_fault(key, i, value)).collect();
    if faults.is_empty() {
        Ok(values.into_iter().map(str::to_owned).collect())
    } else {
        Err(go::aggregate(&faults))
    }
}

fn bound(key: &str, value: &str) -> Result<i64, String> {
    match (value.parse(), value_fault(key, 0, value)) {
        (Ok(bound), None) => Ok(bound),
        (Ok(_), Some(fault)) => Err(fault),
        (Err(_), fault) => {
            let reason = "for 'Gt', 'Lt' operators, the value must be an integer".to_owned();
            let faults: Vec<_> =
                invalid("values[0]", value, &[reason]).into_iter().chain(fault).collect();
            Err(go::aggregate(&faults))
        }
    }
}

fn value_fault(key: &str, index: usize, value: &str) -> Option<String> {
    invalid(format_args!("values[{index}][{key}]"), value, &validation::label_value(value))
}

fn invalid(field: impl fmt::Display, value: &str, reasons: &[String]) -> Option<String> {
    (!reasons.is_empty())
        .then(|| format!("{field}: Invalid value: {}: {}", go::quote(value), reasons.join("; ")))
}

fn unexpected(found: &str, expected: &str) -> String {
    format!("found '{found}', expected: {expected}")
}

/// The token at the end of a selector.
const END: &str = "";
const SYMBOLS: [char; 7] = ['=', '!', '(', ')', ',', '<', '>'];
const SPACES: [char; 4] = [' ', '\t', '\r', '\n'];

fn is_identifier(token: &str) -> bool {
    token != END && !token.starts_with(SYMBOLS)
}

/// The unread part of a selector.
#[derive(Clone, Copy)]
struct Tokens<'a>(&'a str);

impl<'a> Tokens<'a> {
    fn next(&mut self) -> &'a str {
        let rest = self.0.trim_start_matches(SPACES);
        let length = if rest.starts_with("==") || rest.starts_with("!=") {
            2
        } else if rest.starts_with(SYMBOLS) {
            1
        } else {
            rest.find(|c| SYMBOLS.contains(&c) || SPACES.contains(&c)).unwrap_or(rest.len())
        };
        let (token, rest) = rest.split_at(length);
        self.0 = rest;
        token
    }

    fn peek(&self) -> &'a str {
        { *self }.next()
    }

    fn eat(&mut self, token: &str) -> bool {
        let found = self.peek() == token;
        if found {
            self.next();
        }
        found
    }

    fn identifier(&mut self) -> Result<&'a str, String> {
        match self.next() {
            token if is_identifier(token) => Ok(token),
            other => Err(unexpected(other, "identifier")),
        }
    }
}
