//! Resource quantities such as `500m` or `2Gi`.

use apimachinery::Quantity;

use crate::value::Value::{Int, Quantity as Q, Str};

overloads! { meter;
    "quantity(string) Quantity", [Str(text)] => { meter.scan(text.len())?; Quantity::parse(text)? };
    "isQuantity(string) bool", [Str(text)] =>
        meter.scan(text.len()).map(|()| Quantity::parse(text).is_ok())?;
    "sign(Quantity) int", [Q(amount)] => (**amount).cmp(&Quantity::ZERO) as i64;
    "Quantity::isInteger() bool", [Q(amount)] => amount.as_integer().is_some();
    "Quantity::asInteger() int", [Q(amount)] =>
        amount.as_integer().ok_or("cannot convert value to integer")?;
    "Quantity::asApproximateFloat() double", [Q(amount)] => amount.as_float();
    "Quantity::compareTo(Quantity) int", [Q(a), Q(b)] => a.cmp(b) as i64;
    "Quantity::isLessThan(Quantity) bool", [Q(a), Q(b)] => a < b;
    "Quantity::isGreaterThan(Quantity) bool", [Q(a), Q(b)] => a > b;
    "Quantity::add(Quantity) Quantity", [Q(a), Q(b)] => **a + **b;
    "Quantity::sub(Quantity) Quantity", [Q(a), Q(b)] => **a - **b;
    "Quantity::add(int) Quantity", [Q(a), Int(b)] => **a + Quantity::from(*b);
    "Quantity::sub(int) Quantity", [Q(a), Int(b)] => **a - Quantity::from(*b);
}
