//! Resource quantities such as `500m` or `2Gi`.

use std::cmp::Ordering;
use std::fmt;
use std::iter::Sum;
use std::ops::{Add, Neg, Sub};

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use serde_json::Value;

const BAD_FORM: &str = "quantities must match the regular expression \
                        '^([+-]?[0-9.]+)([eEinumkKMGTP]*[-+]?[0-9]*)$'";
const BAD_SUFFIX: &str = "unable to parse quantity's suffix";
/// The exponent of the smallest unit, to which amounts are rounded up.
const NANO: i64 = -9;
/// Amounts keep this many significant digits, which leaves room for sums in an `i128`.
const MAX_DIGITS: u32 = 36;

const DECIMAL: [&str; 10] = ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"];
const BINARY: [&str; 6] = ["Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];

/// The sort of suffix that an amount was written with, and is written with again.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum Format {
    #[default]
    DecimalSi,
    BinarySi,
    DecimalExponent,
}

/// `digits` × 10^`exponent`. It displays in canonical form, and compares by amount.
#[derive(Clone, Copy, Debug)]
pub struct Quantity {
    digits: i128,
    exponent: i64,
    /// Whether Kubernetes holds the amount in 64 bits. Only then may it count as an integer.
    compact: bool,
    format: Format,
}

/// The powers of ten and of two that a suffix stands for.
fn scale(suffix: &str) -> Result<(i64, u32, Format), &'static str> {
    let number = suffix.trim_start_matches(|c| "eEinumkKMGTP".contains(c));
    if !number.strip_prefix(['+', '-']).unwrap_or(number).bytes().all(|b| b.is_ascii_digit()) {
        return Err(BAD_FORM);
    }
    let decimal = DECIMAL.iter().zip(-3..).find(|(name, _)| **name == suffix);
    let binary = BINARY.iter().zip(1..).find(|(name, _)| **name == suffix);
    let exponent = || suffix.strip_prefix(['e', 'E'])?.parse::<i32>().ok();
    match (decimal, binary) {
        (Some((_, step)), _) => Ok((3 * step, 0, Format::DecimalSi)),
        (_, Some((_, step))) => Ok((0, 10 * step, Format::BinarySi)),
        _ => exponent()
            .map(|exponent| (exponent.into(), 0, Format::DecimalExponent))
            .ok_or(BAD_SUFFIX),
    }
}

fn split_digits(text: &str) -> (&str, &str) {
    text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()))
}

fn power_of_ten(exponent: i64) -> Option<i128> {
    10_i128.checked_pow(exponent.try_into().ok()?)
}

impl Quantity {
    pub const ZERO: Self =
        Self { digits: 0, exponent: 0, compact: true, format: Format::DecimalSi };

    pub fn from_milli(thousandths: i64) -> Self {
        Self { exponent: -3, ..thousandths.into() }
    }

    /// An amount that is written with `Ki`, `Mi` and so on.
    pub fn from_bytes(bytes: i64) -> Self {
        Self { format: Format::BinarySi, ..bytes.into() }
    }

    /// Reads a JSON string or number.
    pub fn from_json(value: &Value) -> Result<Self, &'static str> {
        match value {
            Value::String(text) => Self::parse(text.trim()),
            Value::Null => Ok(Self::ZERO),
            other => Self::parse(&crate::go::json(other)),
        }
    }

    /// What Go writes for a JSON string or number. That is the canonical form, except that it keeps
    /// the spellings that its quick test takes for canonical, such as `1.125` and `+1`.
    pub fn respell(value: &Value) -> Result<String, &'static str> {
        let amount = Self::from_json(value)?;
        let text = value.as_str().map_or_else(|| crate::go::json(value), |text| text.trim().into());
        let (whole, _) = split_digits(text.trim_start_matches(['+', '-', '0']));
        let is_kept = match amount.format {
            Format::BinarySi => whole.parse::<u64>().is_ok_and(|number| number % 8 != 0),
            _ => !whole.is_empty() && amount.exponent % 3 == 0 && amount.digits % 1000 != 0,
        };
        Ok(if amount.compact && is_kept { text } else { amount.to_string() })
    }

    pub fn parse(text: &str) -> Result<Self, &'static str> {
        if text.is_empty() {
            return Err(BAD_FORM);
        }
        let (whole, rest) = split_digits(text.strip_prefix(['+', '-']).unwrap_or(text));
        let (fraction, suffix) = rest.strip_prefix('.').map_or(("", rest), split_digits);
        let (tens, twos, format) = scale(suffix)?;
        let whole = whole.trim_start_matches('0');
        let mut amount =
            Self { digits: 0, exponent: tens - fraction.len() as i64, compact: false, format };
        for digit in whole.bytes().chain(fraction.bytes()) {
            if amount.digits < 10_i128.pow(MAX_DIGITS - 1) {
                amount.digits = amount.digits * 10 + i128::from(digit - b'0');
            } else {
                amount.exponent += 1;
            }
        }
        // With up to 17 digits not even `Ei` leads past `MAX_DIGITS`. Sums round the longer ones.
        if amount.digits < 10_i128.pow(17) {
            amount.digits <<= twos;
        } else {
            (0..twos).for_each(|_| amount = amount + amount);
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
        if twos > 0 && amount > i64::MAX.into() {
            amount = Self { compact: false, ..Self::from_bytes(i64::MAX) };
        }
        Ok(if text.starts_with('-') { -amount } else { amount })
    }

    fn length(self) -> u32 {
        self.digits.unsigned_abs().checked_ilog10().map_or(0, |log| log + 1)
    }

    /// The digits of this amount in units of 10^`exponent`.
    fn digits_at(self, exponent: i64) -> i128 {
        match power_of_ten((self.exponent - exponent).abs()) {
            Some(factor) if exponent <= self.exponent => self.digits.saturating_mul(factor),
            Some(divisor) => self.digits / divisor,
            None => 0,
        }
    }

    /// The amount in whole units, rounded away from zero and held within 64 bits.
    pub fn value(self) -> i64 {
        self.scaled(0)
    }

    /// `value`, in thousandths.
    pub fn milli_value(self) -> i64 {
        self.scaled(-3)
    }

    /// The amount in whole thousandths, rounded away from zero.
    pub fn rounded_to_milli(self) -> Self {
        let Some(unit) = power_of_ten(-3 - self.exponent) else { return self };
        Self { digits: self.digits / unit + (self.digits % unit).signum(), exponent: -3, ..self }
    }

    fn scaled(self, exponent: i64) -> i64 {
        let factor = power_of_ten((self.exponent - exponent).abs()).unwrap_or(i128::MAX);
        let scaled = match exponent <= self.exponent {
            true => self.digits.saturating_mul(factor),
            false => self.digits / factor + (self.digits % factor).signum(),
        };
        scaled.clamp(i64::MIN.into(), i64::MAX.into()) as i64
    }

    pub fn is_zero(self) -> bool {
        self.digits == 0
    }

    pub fn is_negative(self) -> bool {
        self.digits < 0
    }

    /// The amount, if Kubernetes would give it as an integer.
    pub fn as_integer(self) -> Option<i64> {
        let digits = self.digits.checked_mul(power_of_ten(self.exponent)?)?;
        digits.try_into().ok().filter(|_| self.compact)
    }

    pub fn as_float(self) -> f64 {
        // Kubernetes keeps a long amount in the smallest unit, which shows in the rounding.
        let exponent = if self.compact { self.exponent } else { self.exponent.min(NANO) };
        let float = |digits: i128, exponent: i64| {
            format!("{digits}e{exponent}").parse().unwrap_or(f64::NAN)
        };
        float(self.digits, self.exponent - exponent) * float(1, exponent)
    }
}

impl Default for Quantity {
    fn default() -> Self {
        Self::ZERO
    }
}

impl From<i64> for Quantity {
    fn from(number: i64) -> Self {
        Self { digits: number.into(), ..Self::ZERO }
    }
}

impl Add for Quantity {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        let compact = self.compact && other.compact;
        if self.digits == 0 || other.digits == 0 {
            return Self { compact, ..if other.digits == 0 { self } else { other } };
        }
        let finest = |each: Self| each.exponent + i64::from(each.length()) - i64::from(MAX_DIGITS);
        let exponent = self.exponent.min(other.exponent).max(finest(self)).max(finest(other));
        let digits = self.digits_at(exponent) + other.digits_at(exponent);
        Self { digits, exponent, compact: compact && i64::try_from(digits).is_ok(), ..self }
    }
}

impl Neg for Quantity {
    type Output = Self;

    fn neg(self) -> Self {
        Self { digits: -self.digits, ..self }
    }
}

impl Sub for Quantity {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self + -other
    }
}

impl Sum for Quantity {
    fn sum<I: Iterator<Item = Self>>(amounts: I) -> Self {
        amounts.fold(Self::ZERO, Add::add)
    }
}

impl Ord for Quantity {
    fn cmp(&self, other: &Self) -> Ordering {
        match self.exponent == other.exponent {
            true => self.digits.cmp(&other.digits),
            false => (*self - *other).digits.cmp(&0),
        }
    }
}

impl PartialOrd for Quantity {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Quantity {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Quantity {}

impl fmt::Display for Quantity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_zero() {
            return f.write_str("0");
        }
        // Fractions, and amounts below 1Ki, are clearer in powers of ten.
        let whole = self.value();
        if self.format == Format::BinarySi && whole.unsigned_abs() >= 1024 && *self == whole.into()
        {
            let steps = whole.trailing_zeros() as usize / 10;
            let suffix = steps.checked_sub(1).map_or("", |index| BINARY[index]);
            return write!(f, "{}{suffix}", whole >> (10 * steps));
        }
        let (mut digits, mut exponent) = (self.digits, self.exponent);
        while digits % 10 == 0 {
            (digits, exponent) = (digits / 10, exponent + 1);
        }
        let spare = exponent.rem_euclid(3);
        (digits, exponent) = (digits.saturating_mul(10_i128.pow(spare as u32)), exponent - spare);
        match self.format {
            Format::DecimalExponent if exponent != 0 => write!(f, "{digits}e{exponent}"),
            // Past `E` there is no suffix, and upstream writes none.
            _ => write!(f, "{digits}{}", DECIMAL.get((exponent / 3 + 3) as usize).unwrap_or(&"")),
        }
    }
}

impl Serialize for Quantity {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Quantity {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::from_json(&Value::deserialize(deserializer)?).map_err(de::Error::custom)
    }
}

#[cfg(test)]
mod tests {
    use super::Quantity;

    #[test]
    fn amounts_are_written_in_canonical_form() {
        for (written, canonical) in [
            ("0.5", "500m"),
            ("1000m", "1"),
            ("1500M", "1500M"),
            ("1.5Gi", "1536Mi"),
            ("1024Mi", "1Gi"),
            ("0.5Ki", "512"),
            ("7Ei", "7Ei"),
            ("1.50000000000000000000000000Gi", "1536Mi"),
            ("12e4", "120e3"),
            ("0.0000000001", "1n"),
            ("-0Gi", "0"),
        ] {
            assert_eq!(Quantity::parse(written).unwrap().to_string(), canonical, "{written}");
        }
    }

    #[test]
    fn whole_units_round_up() {
        let amount = Quantity::parse("1001u").unwrap();
        assert_eq!((amount.value(), amount.milli_value()), (1, 2));
        assert_eq!(Quantity::parse("9e99").unwrap().value(), i64::MAX);
    }
}
