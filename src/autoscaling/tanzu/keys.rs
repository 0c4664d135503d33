//! TKG's settings: their two spellings and their defaults.

/// A setting.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Key {
    /// Its name in the `autoscaler` block of a cluster template.
    pub block: &'static str,
    /// Its name as a flat variable.
    pub flat: &'static str,
}

/// A setting that holds a duration.
pub(super) struct Timing {
    pub key: Key,
    pub default: &'static str,
}

/// The settings of one node pool.
pub(super) struct PoolKeys {
    pub min: Key,
    pub max: Key,
    /// The pool's fixed size, which stands in for a missing bound.
    pub count: Key,
    /// The name of its MachineSet, unless the user gives one.
    pub default_name: &'static str,
}

const fn key(block: &'static str, flat: &'static str) -> Key {
    Key { block, flat }
}

pub(super) const ENABLE: Key = key("enable", "ENABLE_AUTOSCALER");
pub(super) const MAX_NODES: Key = key("maxNodesTotal", "AUTOSCALER_MAX_NODES_TOTAL");
pub(super) const PLAN: Key = key("CLUSTER_PLAN", "CLUSTER_PLAN");
/// The workers of all pools together.
pub(super) const WORKERS: Key = key("WORKER_MACHINE_COUNT", "WORKER_MACHINE_COUNT");
/// The fewest workers of the plan `prod`, and its default.
pub(super) const PROD_WORKERS: i32 = 3;

pub(super) const TIMINGS: [Timing; 5] = [
    Timing {
        key: key("maxNodeProvisionTime", "AUTOSCALER_MAX_NODE_PROVISION_TIME"),
        default: "15m",
    },
    Timing {
        key: key("scaleDownDelayAfterAdd", "AUTOSCALER_SCALE_DOWN_DELAY_AFTER_ADD"),
        default: "10m",
    },
    Timing {
        key: key("scaleDownDelayAfterDelete", "AUTOSCALER_SCALE_DOWN_DELAY_AFTER_DELETE"),
        default: "10s",
    },
    Timing {
        key: key("scaleDownDelayAfterFailure", "AUTOSCALER_SCALE_DOWN_DELAY_AFTER_FAILURE"),
        default: "3m",
    },
    Timing {
        key: key("scaleDownUnneededTime", "AUTOSCALER_SCALE_DOWN_UNNEEDED_TIME"),
        default: "10m",
    },
];

macro_rules! pool {
    ($n:literal) => {
        PoolKeys {
            min: key(concat!("minSize", $n), concat!("AUTOSCALER_MIN_SIZE_", $n)),
            max: key(concat!("maxSize", $n), concat!("AUTOSCALER_MAX_SIZE_", $n)),
            count: key(concat!("WORKER_MACHINE_COUNT_", $n), concat!("WORKER_MACHINE_COUNT_", $n)),
            default_name: concat!("md-", $n),
        }
    };
}

pub(super) const POOLS: [PoolKeys; 3] = [pool!(0), pool!(1), pool!(2)];

fn all() -> impl Iterator<Item = Key> {
    let pools = POOLS.iter().flat_map(|pool| [pool.min, pool.max, pool.count]);
    let timings = TIMINGS.iter().map(|timing| timing.key);
    [ENABLE, MAX_NODES, PLAN, WORKERS].into_iter().chain(timings).chain(pools)
}

/// The setting with this name, in either spelling.
pub(super) fn find(name: &str) -> Option<Key> {
    all().find(|key| name == key.block || name == key.flat)
}

/// Whether a name that is no setting was probably meant as one.
pub(super) fn is_near_miss(name: &str) -> bool {
    let name = name.trim().to_ascii_lowercase();
    ["autoscaler_", "enable_autoscal", "minsize", "maxsize", "maxnode", "scaledown"]
        .iter()
        .chain(&["cluster_plan", "worker_machine_count"])
        .any(|start| name.starts_with(start))
}
