//! Lease.

use super::meta::{API_VERSION, KIND, METADATA, list_of};
use crate::builtin::model::Ty::*;
use crate::builtin::model::{BuiltinType, Package, always, pointer};

static COORDINATION: Package =
    Package { prefix: "io.k8s.api.coordination.v1", api_version: "coordination.k8s.io/v1" };

pub(super) static LEASE: BuiltinType = BuiltinType::new(
    &COORDINATION,
    "Lease",
    "A lock that lapses unless it is renewed, as leader election uses.",
    &[
        API_VERSION,
        KIND,
        METADATA,
        always(2, "spec", Struct(&LEASE_SPEC)).doc("Who holds the lease, and until when."),
    ],
);

pub(super) static LEASE_LIST: BuiltinType =
    BuiltinType::new(&COORDINATION, "LeaseList", "A list of Leases.", &list_of(&Struct(&LEASE)));

static LEASE_SPEC: BuiltinType = BuiltinType::new(
    &COORDINATION,
    "LeaseSpec",
    "The holder and the term of a lease.",
    &[
        pointer(1, "holderIdentity", Text).doc("Who holds the lease."),
        pointer(2, "leaseDurationSeconds", Int32)
            .doc("How long after renewTime another may take the lease."),
        pointer(3, "acquireTime", MicroTime).doc("When the holder took the lease."),
        pointer(4, "renewTime", MicroTime).doc("When the holder last renewed it."),
        pointer(5, "leaseTransitions", Int32).doc("How often it has changed hands."),
        pointer(6, "strategy", Named("v1.CoordinatedLeaseStrategy", &Text))
            .doc("How coordinated leader election picks a holder."),
        pointer(7, "preferredHolder", Text).doc("Asks the holder to hand over to this candidate."),
    ],
);
