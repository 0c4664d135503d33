//! A kube-rs controller that mirrors each MachineAutoscaler's bounds into a ConfigMap.
//!
//! ```sh
//! cargo run -- --in-memory --kubeconfig-out kubeconfig --load examples/manifests &
//! KUBECONFIG=kubeconfig cargo run --example controller
//! ```
//!
//! `tests/it/controller.rs` tests it against the server.

mod bounds;

#[tokio::main]
async fn main() -> Result<(), kube::Error> {
    bounds::run(kube::Client::try_default().await?).await;
    Ok(())
}
