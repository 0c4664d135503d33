//! Resource quantities such as `500m` or `2Gi`.

use std::cmp::Ordering;
use std::rc::Rc;

use crate::cel::value::{Value, Value::Int, Value::Quantity as Q, Value::Str};

overloads! { meter;
    "quantity(string) Quantity", [Str(text)] => { meter.scan(text.len())?; Quantity::parse(text)? };
    "isQuantity(string) bool", [Str(text)] =>
        meter.scan(text.len()).map(|()| Quantity::parse(text).is_ok())?;
    "sign(Quantity) int", [Q(amount)] => amount.digits.signum() as i64;
    "Quantity::isInteger() bool", [Q(amount)] => amount.as_integer().is_some();
    "Quantity::asInteger() int", [Q(amount)] =>
        amount.as_integer().ok_or("cannot convert value to integer")?;
    "Quantity::asApproximateFloat() double", [Q(amount)] => amount.as_float();
    "Quantity::compareTo(Quantity) int", [Q(a), Q(b)] => a.compare(b) as i64;
    "Quantity::isLessThan(Quantity) bool", [Q(a), Q(b)] => a.compare(b).is_lt();
    "Quantity::isGreaterThan(Quantity) bool", [Q(a), Q(b)] => a.compare(b).is_gt();
    "Quantity::add(Quantity) Quantity", [Q(a), Q(b)] => a.plus(**b);
    "Quantity::sub(Quantity) Quantity", [Q(a), Q(b)] => a.plus(b.negated());
    "Quantity::add(int) Quantity", [Q(a), Int(b)] => a.plus(Quantity::whole(*b));
    "Quantity::sub(int) Quantity", [Q(a), Int(b)] => a.plus(Quantity::whole(*b).negated());
}

const BAD_FORM: &str = "quantities must match the regular expression \
                        '^([+-]?[0-9.]+)([eEinumkKMGTP]*[-+]?[0-9]*)$'";
const BAD_SUFFIX: &str = "unable to parse quantity's suffix";
/// The exponent of the smallest unit, to which amounts are rounded up.
const NANO: i64 = -9;
/// Amounts keep this many significant digits, which leaves room for sums in an `i128`.
const MAX_DIGITS: u32 = 36;

/// `digits` × 10^`exponent`.
#[derive(Clone, Copy)]
pub struct Quantity {
    digits: i128,
    exponent: i64,
    /// Whether Kubernetes holds the amount in 64 bits. Only then may it count as an integer.
    compact: bool,
}

impl From<Quantity> for Value<'_> {
    fn from(amount: Quantity) -> Self {
        Q(Rc::new(amount))
    }
}

/// The powers of ten and of two that a suffix stands for.
fn scale(suffix: &str) -> Result<(i64, u32), &'static str> {
    const DECIMAL: [&str; 10] = ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"];
    const BINARY: [&str; 6] = ["Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];
    let number = suffix.trim_start_matches(|c| "eEinumkKMGTP".contains(c));
    if !number.strip_prefix(['+', '-']).unwrap_or(number).bytes().all(|b| b.is_ascii_digit()) {
        return Err(BAD_FORM);
    }
    let decimal = DECIMAL.iter().zip(-3..).find(|(name, _)| **name == suffix);
    let binary = BINARY.iter().zip(1..).find(|(name, _)| **name == suffix);
    let exponent = || suffix.strip_prefix(['e', 'E'])?.parse::<i32>().ok();
    match (decimal, binary) {
        (Some((_, step)), _) => Ok((3 * step, 0)),
        (_, Some((_, step))) => Ok((0, 10 * step)),
        _ => exponent().map(|exponent| (exponent.into(), 0)).ok_or(BAD_SUFFIX),
    }
}

fn split_digits(text: &str) -> (&str, &str) {
    text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()))
}

fn power_of_ten(exponent: i64) -> Option<i128> {
    10_i128.checked_pow(exponent.try_into().ok()?)
}

impl Quantity {
    fn whole(number: i64) -> Self {
        Self { digits: number.into(), exponent: 0, compact: true }
    }

    fn parse(text: &str) -> Result<Self, &'static str> {
        if text.is_empty() {
            return Err(BAD_FORM);
        }
        let (whole, rest) = split_digits(text.strip_prefix(['+', '-']).unwrap_or(text));
        let (fraction, suffix) = rest.strip_prefix('.').map_or(("", rest), split_digits);
        let (tens, twos) = scale(suffix)?;
        let whole = whole.trim_start_matches('0');
        let mut amount = Self { digits: 0, exponent: tens - fraction.len() as i64, compact: false };
        for digit in whole.bytes().chain(fraction.bytes()) {
            if amount.length() < MAX_DIGITS {
                amount.digits = amount.digits * 10 + i128::from(digit - b'0');
            } else {
                amount.exponent += 1;
            }
        }
        for _ in 0..twos {
            amount = amount.plus(amount);
        }
        let written = whole.len().max(1) + fraction.len();
        amount.compact = match twos {
            0 => written <= 18 && amount.exponent >= NANO,
            _ => fraction.is_empty() && written + twos as usize * 3 / 10 <= 14,
        };
        if !amount.compact
            && !text[..text.len() - suffix.len()].contains(|c: char| c.is_ascii_digit())
        {
            return Err("unable to parse numeric part of quantity");
        }
        if amount.exponent < NANO {
            let unit = power_of_ten(NANO - amount.exponent).unwrap_or(i128::MAX);
            amount.digits = amount.digits / unit + (amount.digits % unit).signum();
            amount.exponent = NANO;
        }
        if twos > 0 && amount.compare(&Self::whole(i64::MAX)).is_gt() {
            amount = Self { compact: false, ..Self::whole(i64::MAX) };
        }
        Ok(if text.starts_with('-') { amount.negated() } else { amount })
    }

    fn length(self) -> u32 {
        self.digits.unsigned_abs().checked_ilog10().map_or(0, |log| log + 1)
    }

    fn negated(self) -> Self {
        Self { digits: -self.digits, ..self }
    }

    /// The digits of this amount in units of 10^`exponent`.
    fn digits_at(self, exponent: i64) -> i128 {
        match power_of_ten((self.exponent - exponent).abs()) {
            Some(factor) if exponent <= self.exponent => self.digits.saturating_mul(factor),
            Some(divisor) => self.digits / divisor,
            None => 0,
        }
    }

    fn plus(self, other: Self) -> Self {
        let compact = self.compact && other.compact;
        if self.digits == 0 || other.digits == 0 {
            return Self { compact, ..if other.digits == 0 { self } else { other } };
        }
        let finest = |each: Self| each.exponent + i64::from(each.length()) - i64::from(MAX_DIGITS);
        let exponent = self.exponent.min(other.exponent).max(finest(self)).max(finest(other));
        let digits = self.digits_at(exponent) + other.digits_at(exponent);
        Self { digits, exponent, compact: compact && i64::try_from(digits).is_ok() }
    }

    pub fn compare(&self, other: &Self) -> Ordering {
        self.plus(other.negated()).digits.cmp(&0)
    }

    fn as_integer(self) -> Option<i64> {
        let digits = self.digits.checked_mul(power_of_ten(self.exponent)?)?;
        digits.try_into().ok().filter(|_| self.compact)
    }

    fn as_float(self) -> f64 {
        // Kubernetes keeps a long amount in the smallest unit, which shows in the rounding.
        let exponent = if self.compact { self.exponent } else { self.exponent.min(NANO) };
        let float = |digits: i128, exponent: i64| {
            format!("{digits}e{exponent}").parse().unwrap_or(f64::NAN)
        };
        float(self.digits, self.exponent - exponent) * float(1, exponent)
    }
}
