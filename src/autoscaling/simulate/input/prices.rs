//! `--price`: what a Machine costs for an hour.

use std::str::FromStr;

use simulation::Pool;

use crate::autoscaling::simulate::words::some_of;

const HIGHEST: f64 = 1e9;

#[derive(Clone, Debug)]
pub struct Price {
    /// A pool's, or an instance type's.
    name: String,
    hourly: f64,
}

impl FromStr for Price {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (name, amount) =
            text.split_once('=').ok_or("expected NAME=AMOUNT, as in m6i.xlarge=0.192")?;
        let hourly = amount.trim().parse().ok().filter(|hourly| (0.0..=HIGHEST).contains(hourly));
        let hourly: f64 =
            hourly.ok_or_else(|| format!("{amount:?} is not an amount such as 0.192"))?;
        Ok(Self { name: name.trim().to_owned(), hourly: hourly.abs() })
    }
}

impl Price {
    fn is_of_pool(&self, pool: &Pool) -> bool {
        *pool.name == self.name
    }

    fn is_of_type(&self, pool: &Pool) -> bool {
        pool.instance_type.as_ref().is_some_and(|name| name.eq_ignore_ascii_case(&self.name))
    }
}

/// The pool's own price, else its instance type's, else its annotation.
pub fn hourly_cost(prices: &[Price], pool: &Pool) -> Option<f64> {
    let given = prices
        .iter()
        .rfind(|price| price.is_of_pool(pool))
        .or_else(|| prices.iter().rfind(|price| price.is_of_type(pool)));
    given.map(|price| price.hourly).or(pool.hourly_cost.map(|cost| cost.min(HIGHEST)))
}

/// Says which prices are of nothing in any run.
pub fn unused(prices: &[Price], pools: &[Pool]) -> Option<String> {
    let unused = prices
        .iter()
        .filter(|price| !pools.iter().any(|pool| price.is_of_pool(pool) || price.is_of_type(pool)));
    let names: Vec<_> = unused.map(|price| &price.name).collect();
    (!names.is_empty()).then(|| {
        format!(
            "--price names no pool and no pool's instance type: {}",
            some_of(&names, names.len())
        )
    })
}
