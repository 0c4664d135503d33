//! ServiceAccount: a Pod runs as an account that exists, and gets its token and its pull secrets.

use apimachinery::go::quote;
use apimachinery::{ApiError, Object};
use openapi::view::core_v1::{ContainerMut, Pod, PodMut, ServiceAccount as Account};
use openapi::view::prelude::*;
use serde_json::{Value, json};

use super::forbidden;
use crate::catalog::Source;
use crate::registry::{Attributes, Operation, Plugin};
use crate::runtime::MaybeReady;

const DEFAULT: &str = "default";
const MIRROR: &str = "kubernetes.io/config.mirror";
const VOLUME_PREFIX: &str = "kube-api-access-";
const MOUNT_PATH: &str = "/var/run/secrets/kubernetes.io/serviceaccount";

pub struct ServiceAccount {
    /// Whether a controller gives each namespace its default account.
    pub expects_default: bool,
}

impl Plugin for ServiceAccount {
    fn handles(&self, Attributes { request, operation, .. }: &Attributes) -> bool {
        *operation == Operation::Create
            && request.target.resource.storage.prefix == "core/pods/"
            && request.subresource().is_none()
            && matches!(request.source, Source::Api | Source::Load)
    }

    fn mutate<'a>(
        &'a self,
        attributes: &'a Attributes,
        new: Option<&'a mut Value>,
    ) -> MaybeReady<'a> {
        new.map_or(Ok(()), |pod| admit(attributes, pod, self.expects_default)).into()
    }
}

fn admit(attributes: &Attributes, pod: &mut Value, expects_default: bool) -> Result<(), ApiError> {
    let named = Pod::of(pod).spec().service_account_name().value();
    if pod.annotation(MIRROR).is_some() {
        let why = "a mirror pod may not reference service accounts";
        return if named.is_empty() { Ok(()) } else { Err(forbidden(attributes, Some(pod), why)) };
    }
    let name = if named.is_empty() { DEFAULT } else { named }.to_owned();
    let namespace = &attributes.request.target.namespace;
    let stored =
        attributes.registry.store().get(&format!("core/serviceaccounts/{namespace}/{name}"));
    // A new namespace is about to get its account, and files come in any order.
    let is_expected = expects_default && name == DEFAULT;
    if stored.is_none() && !is_expected && attributes.request.source == Source::Api {
        let why = format!(
            "error looking up service account {namespace}/{name}: serviceaccount {} not found",
            quote(&name)
        );
        return Err(forbidden(attributes, Some(pod), why));
    }
    let account = stored.map(|entry| entry.item.parsed()).unwrap_or_default();
    let account = Account::of(&account);

    let wish = Pod::of(pod).spec().automount_service_account_token().value();
    if wish.or(account.automount_service_account_token().value()).unwrap_or(true) {
        mount_token(attributes, pod);
    }
    let mut pod = PodMut::of(pod);
    let mut spec = pod.spec();
    spec.service_account_name().set(name.as_str());
    spec.service_account().set(name);
    spec.image_pull_secrets().set_default(account.image_pull_secrets());
    Ok(())
}

fn mount_token(attributes: &Attributes, pod: &mut Value) {
    let view = Pod::of(pod);
    let mut volumes = view.spec().volumes().iter().map(|volume| volume.name().value());
    let existing = volumes.find(|name| name.starts_with(VOLUME_PREFIX)).map(String::from);
    let name = existing.clone().unwrap_or_else(|| {
        let prefix = view.metadata().generate_name().value();
        let subject = [VOLUME_PREFIX, pod.namespace(), pod.name(), prefix];
        [VOLUME_PREFIX, &attributes.registry.ids.draw(&subject).suffix()].concat()
    });

    let mut is_mounted = false;
    let mut mount = |mut container: ContainerMut| {
        if !container.view().volume_mounts().iter().any(|each| each.mount_path() == MOUNT_PATH) {
            let mount = json!({"name": name, "readOnly": true, "mountPath": MOUNT_PATH});
            container.volume_mounts().push(mount);
            is_mounted = true;
        }
    };
    let mut pod = PodMut::of(pod);
    let mut spec = pod.spec();
    spec.init_containers().iter_mut().for_each(&mut mount);
    spec.containers().iter_mut().for_each(&mut mount);
    if is_mounted && existing.is_none() {
        let namespace = json!({"apiVersion": "v1", "fieldPath": "metadata.namespace"});
        let sources = json!([
            {"serviceAccountToken": {"expirationSeconds": 3607, "path": "token"}},
            {"configMap": {"name": "kube-root-ca.crt", "items": [{"key": "ca.crt", "path": "ca.crt"}]}},
            {"downwardAPI": {"items": [{"path": "namespace", "fieldRef": namespace}]}},
        ]);
        let projected = json!({"sources": sources, "defaultMode": 0o644});
        spec.volumes().push(json!({"name": name, "projected": projected}));
    }
}
