//! The reconciler: a finalizer, an owned ConfigMap and Events.

use std::sync::Arc;
use std::time::Duration;

use futures_util::StreamExt;
use k8s_openapi::api::core::v1::ConfigMap;
use kube::api::{Api, ApiResource, GroupVersionKind, NotUsed, Object, Patch, PatchParams};
use kube::runtime::controller::{Action, Controller};
use kube::runtime::events::{Event, EventType, Recorder};
use kube::runtime::{finalizer, watcher};
use kube::{Client, Resource, ResourceExt};
use serde::{Deserialize, Serialize};
use serde_json::json;

const NAME: &str = "bounds-mirror";
const FINALIZER: &str = "example.com/bounds-mirror";

type MachineAutoscaler = Object<Bounds, NotUsed>;

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
struct Bounds {
    min_replicas: i32,
    max_replicas: i32,
}

struct Mirror {
    client: Client,
    kind: ApiResource,
    recorder: Recorder,
}

/// Reconciles the MachineAutoscalers of all namespaces until the future is dropped.
pub async fn run(client: Client) {
    let kind = GroupVersionKind::gvk("autoscaling.openshift.io", "v1beta1", "MachineAutoscaler");
    let kind = ApiResource::from_gvk(&kind);
    let recorder = Recorder::new(client.clone(), NAME.into());
    let mirror = Arc::new(Mirror { client: client.clone(), kind: kind.clone(), recorder });

    Controller::new_with(Api::all_with(client.clone(), &kind), watcher::Config::default(), kind)
        .owns(Api::<ConfigMap>::all(client), watcher::Config::default())
        .run(reconcile, |_, _, _| Action::requeue(Duration::from_secs(1)), mirror)
        .for_each(async |outcome| {
            if let Err(error) = outcome {
                eprintln!("{error:?}");
            }
        })
        .await;
}

async fn reconcile(
    autoscaler: Arc<MachineAutoscaler>,
    mirror: Arc<Mirror>,
) -> Result<Action, finalizer::Error<kube::Error>> {
    let namespace = autoscaler.namespace().unwrap_or_default();
    let autoscalers = Api::namespaced_with(mirror.client.clone(), &namespace, &mirror.kind);
    finalizer(&autoscalers, FINALIZER, autoscaler, async |event| {
        match event {
            finalizer::Event::Apply(autoscaler) => {
                mirror.write_config_map(&namespace, &autoscaler).await?;
                mirror.report(&autoscaler, "Mirrored").await?;
            }
            // The ConfigMap is left to the garbage collector.
            finalizer::Event::Cleanup(autoscaler) => mirror.report(&autoscaler, "Released").await?,
        }
        Ok(Action::await_change())
    })
    .await
}

impl Mirror {
    async fn write_config_map(
        &self,
        namespace: &str,
        autoscaler: &MachineAutoscaler,
    ) -> kube::Result<ConfigMap> {
        let name = format!("{}-bounds", autoscaler.name_any());
        let config_map = json!({
            "apiVersion": "v1",
            "kind": "ConfigMap",
            "metadata": {
                "name": name,
                "ownerReferences": [autoscaler.controller_owner_ref(&self.kind)],
            },
            "data": {
                "min": autoscaler.spec.min_replicas.to_string(),
                "max": autoscaler.spec.max_replicas.to_string(),
            },
        });
        Api::namespaced(self.client.clone(), namespace)
            .patch(&name, &PatchParams::apply(NAME).force(), &Patch::Apply(config_map))
            .await
    }

    async fn report(&self, autoscaler: &MachineAutoscaler, reason: &str) -> kube::Result<()> {
        let event = Event {
            type_: EventType::Normal,
            reason: reason.into(),
            action: "Reconcile".into(),
            note: None,
            secondary: None,
        };
        self.recorder.publish(&event, &autoscaler.object_ref(&self.kind)).await
    }
}
