//! A revisioned key-value store that is read from memory and can be watched.
//!
//! Every write is a compare-and-swap and gets the next [`Revision`]. A backend makes it durable,
//! and only then does it become visible to [`Store::get`], to [`Snapshot`]s and to [`Watcher`]s.
//!
//! ```
//! use autoscaling_apiserver_storage::{Item, Limits, Location, Revision, Store, Write};
//!
//! struct Text(String);
//!
//! impl Item for Text {
//!     fn decode(_key: &str, bytes: &[u8], _revision: Revision) -> Result<Self, String> {
//!         String::from_utf8(bytes.to_vec()).map(Text).map_err(|error| error.to_string())
//!     }
//!
//!     fn size(&self) -> usize {
//!         self.0.len()
//!     }
//! }
//!
//! # #[tokio::main]
//! # async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let store = Store::<Text>::open(Location::Memory, Limits::default()).await?;
//! let mut watcher = store.watch("fruit/", store.revision())?;
//!
//! let value = Some("ripe".into());
//! store.commit(Write { key: "fruit/pear".into(), expected: None, value, guards: vec![] }).await?;
//!
//! assert_eq!(watcher.next().await?.revision, 2);
//! assert_eq!(store.snapshot().count("fruit/", None), 1);
//! # Ok(())
//! # }
//! ```

mod backend;
mod entry;
mod error;
mod feed;
mod held;
mod history;
mod index;
mod leadership;
mod options;
mod pins;
mod snapshot;
mod state;
mod store;
mod watch;

#[cfg(feature = "etcd")]
pub use backend::import_into_etcd;
pub use entry::{Entry, Event, Item, Revision, Write};
pub use error::{Error, OpenError};
pub use feed::Topic;
pub use held::Held;
pub use leadership::Leadership;
pub use options::{EtcdOptions, Limits, Location};
pub use snapshot::Snapshot;
pub use store::Store;
pub use watch::Watcher;
