//! The kinds of object that the model reads or writes.

use std::fmt;

macro_rules! kinds {
    ($($kind:ident $api_version:literal $plural:literal,)*) => {
        /// A kind of object that the model reads or writes.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[allow(missing_docs, reason = "they are Kubernetes' names")]
        pub enum Kind {
            $($kind,)*
        }

        impl Kind {
            /// Every kind, with owners before what they own and Nodes before Pods.
            pub const ALL: &[Self] = &[$(Self::$kind,)*];

            /// As in an object's `kind`.
            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$kind => stringify!($kind),)*
                }
            }

            /// The group and version that the model speaks.
            pub const fn api_version(self) -> &'static str {
                match self {
                    $(Self::$kind => $api_version,)*
                }
            }

            /// The resource's name in a path.
            pub const fn plural(self) -> &'static str {
                match self {
                    $(Self::$kind => $plural,)*
                }
            }
        }
    };
}

kinds! {
    Namespace "v1" "namespaces",
    PriorityClass "scheduling.k8s.io/v1" "priorityclasses",
    ConfigMap "v1" "configmaps",
    ClusterAutoscaler "autoscaling.openshift.io/v1" "clusterautoscalers",
    MachineAutoscaler "autoscaling.openshift.io/v1beta1" "machineautoscalers",
    MachineSet "machine.openshift.io/v1beta1" "machinesets",
    Machine "machine.openshift.io/v1beta1" "machines",
    Node "v1" "nodes",
    PodDisruptionBudget "policy/v1" "poddisruptionbudgets",
    DaemonSet "apps/v1" "daemonsets",
    Deployment "apps/v1" "deployments",
    ReplicaSet "apps/v1" "replicasets",
    StatefulSet "apps/v1" "statefulsets",
    ControllerRevision "apps/v1" "controllerrevisions",
    CronJob "batch/v1" "cronjobs",
    Job "batch/v1" "jobs",
    Pod "v1" "pods",
    HorizontalPodAutoscaler "autoscaling/v2" "horizontalpodautoscalers",
    PersistentVolume "v1" "persistentvolumes",
    ReplicationController "v1" "replicationcontrollers",
    ResourceQuota "v1" "resourcequotas",
    PersistentVolumeClaim "v1" "persistentvolumeclaims",
    Event "v1" "events",
}

impl Kind {
    /// The kind of an object with this `apiVersion`, in any version, and `kind`.
    pub fn of(api_version: &str, kind: &str) -> Option<Self> {
        Self::named(kind).filter(|found| found.group() == group_of(api_version))
    }

    /// The API group, which is empty for the core one.
    pub fn group(self) -> &'static str {
        group_of(self.api_version())
    }

    /// Whether its objects are in namespaces.
    pub const fn is_namespaced(self) -> bool {
        !matches!(
            self,
            Self::Namespace
                | Self::PriorityClass
                | Self::ClusterAutoscaler
                | Self::Node
                | Self::PersistentVolume
        )
    }

    /// Whether a live driver has to follow it. Events and claims are only written, and on a live
    /// cluster the operator turns MachineAutoscalers into annotations.
    pub const fn is_followed(self) -> bool {
        !matches!(self, Self::Event | Self::PersistentVolumeClaim | Self::MachineAutoscaler)
    }

    pub(crate) fn named(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|kind| kind.name() == name)
    }
}

fn group_of(api_version: &str) -> &str {
    api_version.rsplit_once('/').map_or("", |(group, _)| group)
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
