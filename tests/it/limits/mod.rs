//! What happens past each limit.

mod http2;
mod sizes;
mod slow_clients;
mod stalled_readers;
mod time;
