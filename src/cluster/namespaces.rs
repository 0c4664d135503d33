//! The cluster's namespaces, which the aggregator does not check for us.

use super::{Client, Error, is_dns_label};

/// Whether a namespace takes new objects.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NamespacePhase {
    /// It does not exist.
    Missing,
    /// It takes new objects.
    Active,
    /// It is being deleted.
    Terminating,
}

/// Looks up namespaces in the cluster.
#[derive(Clone, Debug)]
pub struct Namespaces {
    client: Client,
}

impl Namespaces {
    /// Looks them up through `client`.
    pub fn new(client: Client) -> Self {
        Self { client }
    }

    /// The namespace's phase at this moment. Nothing is cached: a stale `Active` would let an
    /// object in after the namespace controller has swept, and nothing would ever remove it.
    pub async fn phase(&self, name: &str) -> Result<NamespacePhase, Error> {
        if !is_dns_label(name) {
            return Ok(NamespacePhase::Missing);
        }
        Ok(match self.client.get(&format!("/api/v1/namespaces/{name}")).await? {
            None => NamespacePhase::Missing,
            Some(found) if found["status"]["phase"] == "Terminating" => NamespacePhase::Terminating,
            Some(_) => NamespacePhase::Active,
        })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::NamespacePhase::{Active, Missing, Terminating};
    use super::*;
    use crate::cluster::mock::Mock;

    #[tokio::test]
    async fn sees_each_change_at_once() {
        let phase = |phase| (200, json!({"status": {"phase": phase}}));
        let mut answers =
            [(404, json!({})), phase("Active"), phase("Terminating"), (403, json!({}))].into_iter();
        let mock = Mock::start(move |_| answers.next().unwrap()).await;
        let namespaces = Namespaces::new(mock.client());
        for expected in [Some(Missing), Some(Active), Some(Terminating), None] {
            assert_eq!(namespaces.phase("team-1").await.ok(), expected);
        }
        assert_eq!(mock.calls()[0].path, "/api/v1/namespaces/team-1");
    }

    #[tokio::test]
    async fn a_name_that_no_namespace_can_have_stays_out_of_the_path() {
        let mock = Mock::start(|_| (200, json!({}))).await;
        for name in ["", "..", "default/secrets", "a?watch=1", "Default", "é"] {
            assert_eq!(Namespaces::new(mock.client()).phase(name).await.unwrap(), Missing);
        }
        assert!(mock.calls().is_empty());
    }
}
