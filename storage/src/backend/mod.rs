//! What orders writes and makes them durable.

#[cfg(feature = "etcd")]
mod etcd;
mod group;
mod memory;
mod sled;

use std::pin::Pin;
use std::sync::Arc;

#[cfg(feature = "etcd")]
pub use self::etcd::import_into_etcd;
use crate::state::State;
use crate::{Error, Event, Item, Leadership, Limits, Location, OpenError, Write};

/// The version of the layout in sled and in etcd. A store with a higher one is refused.
const FORMAT: u32 = 1;

type BoxFuture<'a, T> = Pin<Box<dyn Future<Output = T> + Send + 'a>>;
type Outcome<T> = Result<Arc<Event<T>>, Error>;
type Opened<T> = (Arc<State<T>>, Arc<dyn Backend<T>>);

/// Gives each write its revision and publishes it to the [`State`] once it is durable.
///
/// The methods keep the promises of their namesakes on `Store`. Dropping a backend closes it.
pub(crate) trait Backend<T>: Send + Sync {
    fn commit(&self, write: Write) -> BoxFuture<'_, Outcome<T>>;

    /// `None` if the state can never be behind.
    fn barrier(&self) -> Option<BoxFuture<'_, Result<(), Error>>> {
        None
    }

    /// Why a backend that can be read would refuse a write.
    fn check_space(&self) -> Result<(), Error> {
        Ok(())
    }

    fn lead<'a>(&'a self, name: &'a str) -> BoxFuture<'a, Leadership>;

    fn close(&self) -> BoxFuture<'_, ()>;
}

pub(crate) async fn open<T: Item>(
    location: Location,
    limits: Limits,
) -> Result<Opened<T>, OpenError> {
    match location {
        Location::Memory => Ok(memory::open(limits)),
        Location::Sled(path) => sled::open(path, limits).await,
        #[cfg(feature = "etcd")]
        Location::Etcd(options) => etcd::open(&options, limits).await,
    }
}
