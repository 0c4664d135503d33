//! HTTP to registry calls and back. No handler here is written for one stored kind.

pub mod body;
mod discovery;
mod empty_values;
mod gzip;
pub mod health;
mod info;
mod list;
mod openapi;
pub mod projects;
mod recent_events;
mod render;
mod reply;
mod resources;
mod route;
mod stalls;
mod watch;
pub mod websocket;
pub mod why;

use std::sync::Arc;

use axum::Router;
use axum::routing::get;
use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

pub use self::info::{ResourceInfo, decode_path};
use self::recent_events::RecentEvents;
pub use self::reply::{Reply, add_warnings, header, page_not_found, respond};
pub use self::resources::{Call, serve, would_create};
pub use self::stalls::Deadline;
use crate::catalog::documents::Documents;
use crate::registry::Registry;

/// What the handlers share.
pub struct Api {
    pub registry: Arc<Registry>,
    /// The address that discovery names.
    address: String,
    documents: Mutex<Option<Arc<Documents>>>,
    recent_events: Arc<RecentEvents>,
    /// Cancelled when the server begins to stop.
    stopping: CancellationToken,
    /// A child of `stopping` that the open watches end with.
    watches: Mutex<CancellationToken>,
}

impl Api {
    pub fn new(registry: Arc<Registry>, address: String, stopping: CancellationToken) -> Self {
        let watches = Mutex::new(stopping.child_token());
        Self {
            registry,
            address,
            documents: Mutex::default(),
            recent_events: Arc::default(),
            stopping,
            watches,
        }
    }

    /// Ends every open watch cleanly.
    pub fn close_watches(&self) {
        std::mem::replace(&mut *self.watches.lock(), self.stopping.child_token()).cancel();
    }
}

/// The paths that name no resource. Those that do are as many as the catalog says, and go to [`serve`].
pub fn router(api: Arc<Api>) -> Router {
    let routes = [
        ("/api", get(discovery::core_root)),
        ("/api/{version}", get(discovery::core_resources)),
        ("/apis", get(discovery::root)),
        ("/apis/{group}", get(discovery::group)),
        ("/apis/{group}/{version}", get(discovery::resources)),
        ("/version", get(discovery::version)),
        ("/openapi/v2", get(openapi::v2)),
        ("/openapi/v3", get(openapi::v3_index)),
    ];
    let with_and_without_slash =
        |router: Router<_>, (path, handler): (&str, axum::routing::MethodRouter<_>)| {
            router.route(&format!("{path}/"), handler.clone()).route(path, handler)
        };
    routes
        .into_iter()
        .fold(Router::new(), with_and_without_slash)
        .route("/", get(discovery::index))
        .route("/openapi/v3/{*path}", get(openapi::v3))
        .method_not_allowed_fallback(async |reply: Reply| {
            reply.error(&apimachinery::ApiError::generic(405))
        })
        .fallback(async || reply::page_not_found())
        .with_state(api)
}
