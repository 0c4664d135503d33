//! The budget of a running expression, and the ways in which it can fail.

use std::borrow::Cow;

/// The most that one run of one expression may cost.
const CALL_LIMIT: u64 = 1_000_000;
/// The bytes that an expression may read or build for each unit of its budget.
const BYTES_PER_UNIT: u64 = 64;

/// Why an expression has no value.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Fault {
    /// An error of the language, which `&&` and `||` may absorb.
    #[error("{0}")]
    Error(Cow<'static, str>),
    /// The run has cost more than one run may.
    #[error("operation cancelled: actual cost limit exceeded")]
    CallLimit,
    /// The run has cost more than its budget had left.
    #[error("out of cost budget")]
    OutOfBudget,
}

/// An operand has a type that the operation does not take.
pub const NO_OVERLOAD: Fault = Fault::Error(Cow::Borrowed("no such overload"));

impl From<String> for Fault {
    fn from(message: String) -> Self {
        Self::Error(message.into())
    }
}

impl From<&'static str> for Fault {
    fn from(message: &'static str) -> Self {
        Self::Error(message.into())
    }
}

/// Counts what a run has used.
///
/// `cost` follows Kubernetes' prices. Those charge little for some large jobs, such as joining
/// two lists, so `bytes` counts the real work beside them, and the greater of the two decides.
#[derive(Default)]
pub struct Meter {
    cost: u64,
    bytes: u64,
    /// Whether the call under way has named its own price.
    priced: bool,
}

impl Meter {
    /// The cost in Kubernetes' prices alone.
    pub fn price(&self) -> u64 {
        self.cost
    }

    pub fn spent(&self) -> u64 {
        // Work that was refused did not happen, so it takes no more than one run's share.
        self.cost.max((self.bytes / BYTES_PER_UNIT).min(CALL_LIMIT + 1))
    }

    /// Adds to the cost.
    pub fn charge(&mut self, units: usize) -> Result<(), Fault> {
        self.cost = self.cost.saturating_add(units as u64);
        self.priced = true;
        self.check()
    }

    /// Adds the cost of reading a text of `length` bytes.
    pub fn scan(&mut self, length: usize) -> Result<(), Fault> {
        self.charge(length.div_ceil(10))
    }

    /// Counts bytes that are about to be built, or work of like weight.
    pub fn work(&mut self, bytes: usize) -> Result<(), Fault> {
        self.bytes = self.bytes.saturating_add(bytes as u64);
        self.check()
    }

    /// Counts items that are about to be put in a list or a map.
    pub fn build(&mut self, items: usize) -> Result<(), Fault> {
        self.work(items.saturating_mul(32))
    }

    /// Runs a function, which costs one unit unless it charges for itself.
    pub fn call<T>(
        &mut self,
        function: impl FnOnce(&mut Self) -> Result<T, Fault>,
    ) -> Result<T, Fault> {
        self.priced = false;
        let outcome = function(self);
        self.charge(usize::from(!self.priced)).and(outcome)
    }

    /// Takes back what was charged since the price stood at `price`.
    pub fn refund_to(&mut self, price: u64) {
        self.cost = price;
    }

    fn check(&self) -> Result<(), Fault> {
        if self.spent() > CALL_LIMIT { Err(Fault::CallLimit) } else { Ok(()) }
    }
}
