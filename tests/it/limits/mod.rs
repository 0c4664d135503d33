//! What happens past each limit.

mod sizes;
mod slow_clients;
