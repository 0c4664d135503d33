//! Takes in what others have written.

use std::sync::Arc;

use super::{Cluster, Stored};
use crate::keys;
use crate::kind::Kind;
use crate::names::Name;
use crate::objects::{
    Body, Budget, ControllerRevision, CronJob, DaemonSet, Deployment, Job, Machine, MachineSet,
    Node, Object, ObjectReference, Pod, ReplicaSet, ReplicatedSpec, StatefulSet,
};

/// The only ClusterAutoscaler that the operator runs.
const DEFAULT: &str = "default";

impl Cluster {
    pub fn observe(&mut self, object: Object) {
        self.note_warnings(&object);
        match object.body {
            Body::Pod(object) => self.put(object),
            Body::Node(object) => self.put(object),
            Body::Machine(object) => self.put(object),
            Body::MachineSet(object) => self.put(object),
            Body::Deployment(object) => self.put(object),
            Body::ReplicaSet(object) => self.put(object),
            Body::StatefulSet(object) => self.put(object),
            Body::DaemonSet(object) => self.put(object),
            Body::ControllerRevision(object) => self.put(object),
            Body::Job(object) => self.put(object),
            Body::CronJob(object) => self.put(object),
            Body::Budget(object) => self.put(object),
            Body::Namespace(mut meta) => {
                meta.labels.insert("kubernetes.io/metadata.name".into(), meta.name.clone());
                self.hosts.namespaces.insert(meta.name, meta.labels);
                self.queues.news.domain_opened = true;
                self.version += 1;
            }
            Body::PriorityClass(class) => {
                self.priority_classes.insert(class.meta.name.clone(), class);
                self.classes_changed();
            }
            Body::ClusterAutoscaler(meta, settings) if &*meta.name == DEFAULT => {
                if self.settings.as_deref() != Some(&settings) {
                    self.settings = Some(Arc::new(settings));
                }
            }
            Body::MachineAutoscaler(meta, spec) if meta.namespace == self.config.namespace => {
                let limits = (spec.scale_target_ref.name, spec.min_replicas, spec.max_replicas);
                self.machine_autoscalers.insert(meta.name, limits);
                self.version += 1;
            }
            Body::Priorities(meta, priorities) if meta.namespace == self.config.namespace => {
                self.priorities = Some(priorities);
                self.version += 1;
            }
            Body::ClusterAutoscaler(..)
            | Body::MachineAutoscaler(..)
            | Body::Priorities(..)
            | Body::Inert(..) => {}
        }
    }

    pub fn forget(&mut self, kind: Kind, namespace: &Name, name: &Name) {
        self.warnings.remove(&(kind, namespace.clone(), name.clone()));
        let is_ours = *namespace == self.config.namespace;
        match kind {
            Kind::Pod => self.drop_named::<Pod>(namespace, name),
            Kind::Node => self.drop_named::<Node>(namespace, name),
            Kind::Machine => self.drop_named::<Machine>(namespace, name),
            Kind::MachineSet => self.drop_named::<MachineSet>(namespace, name),
            Kind::Deployment => self.drop_named::<Deployment>(namespace, name),
            Kind::ReplicaSet => self.drop_named::<ReplicaSet>(namespace, name),
            Kind::StatefulSet => self.drop_named::<StatefulSet>(namespace, name),
            Kind::DaemonSet => self.drop_named::<DaemonSet>(namespace, name),
            Kind::ControllerRevision => self.drop_named::<ControllerRevision>(namespace, name),
            Kind::Job => self.drop_named::<Job>(namespace, name),
            Kind::CronJob => self.drop_named::<CronJob>(namespace, name),
            Kind::PodDisruptionBudget => self.drop_named::<Budget>(namespace, name),
            Kind::Namespace => drop(self.hosts.namespaces.remove(name)),
            Kind::PriorityClass => {
                self.priority_classes.remove(name);
                self.classes_changed();
            }
            Kind::ClusterAutoscaler if &**name == DEFAULT => self.settings = None,
            Kind::MachineAutoscaler if is_ours => {
                self.machine_autoscalers.remove(name);
                self.version += 1;
            }
            Kind::ConfigMap if is_ours && &**name == keys::PRIORITY_CONFIG_MAP => {
                self.priorities = None;
                self.version += 1;
            }
            _ => {}
        }
    }

    /// Takes in the latest state of an object. One that is as the model has it changes nothing.
    pub fn put<T: Stored>(&mut self, mut object: T) {
        let meta = object.meta();
        let found =
            T::table(self).find(&meta.namespace, &meta.name).map(|(id, old)| (id, old.clone()));
        match found {
            Some((id, old)) if old.meta().uid == meta.uid => {
                object.meta_mut().set_created(old.meta().created());
                object.admit(self, Some(&old));
                if object != *old {
                    self.replace(id, object);
                }
            }
            _ => {
                found.into_iter().for_each(|(id, _)| self.remove(id));
                self.insert(object);
            }
        }
    }

    /// Sets an object's replicas, and says whether it exists.
    pub fn scale(&mut self, kind: Kind, namespace: &Name, name: &Name, replicas: i32) -> bool {
        let scale = |spec: &mut Arc<ReplicatedSpec>| Arc::make_mut(spec).replicas = Some(replicas);
        match kind {
            Kind::Deployment => {
                self.edit_named(namespace, name, |each: &mut Deployment| scale(&mut each.spec))
            }
            Kind::ReplicaSet => {
                self.edit_named(namespace, name, |each: &mut ReplicaSet| scale(&mut each.spec))
            }
            Kind::StatefulSet => {
                self.edit_named(namespace, name, |each: &mut StatefulSet| scale(&mut each.spec))
            }
            Kind::MachineSet => {
                self.edit_named(namespace, name, |each: &mut MachineSet| each.replicas = replicas)
            }
            _ => false,
        }
    }

    fn edit_named<T: Stored>(
        &mut self,
        namespace: &Name,
        name: &Name,
        edit: impl FnOnce(&mut T),
    ) -> bool {
        let found = T::table(self).find(namespace, name).map(|(id, _)| id);
        found.map(|id| self.edit(id, edit)).is_some()
    }

    fn drop_named<T: Stored>(&mut self, namespace: &Name, name: &Name) {
        if let Some((id, _)) = T::table(self).find(namespace, name) {
            self.remove(id);
        }
    }

    fn classes_changed(&mut self) {
        self.shapes.clear();
        self.daemon_version += 1;
        self.version += 1;
    }

    fn note_warnings(&mut self, object: &Object) {
        let (meta, warnings) = (object.meta(), object.warnings());
        let key = (object.kind, meta.namespace.clone(), meta.name.clone());
        let known = self.warnings.remove(&key).unwrap_or_default();
        let new = warnings.iter().filter(|warning| !known.contains(warning));
        self.unannounced
            .extend(new.map(|warning| (ObjectReference::to(object.kind, meta), warning.clone())));
        if !warnings.is_empty() {
            self.warnings.insert(key, warnings);
        }
    }
}
