//! The real programs' flags. One is ignored only if no client could tell, or if it merely tunes
//! what a refused flag would turn on.

use super::arguments::Vocabulary;

pub const APISERVER: Vocabulary = Vocabulary {
    program: super::APISERVER,
    supported: "
        allow-privileged anonymous-auth api-audiences authorization-mode bind-address cert-dir
        client-ca-file default-not-ready-toleration-seconds default-unreachable-toleration-seconds
        disable-admission-plugins emulated-version enable-admission-plugins
        enable-bootstrap-token-auth enable-garbage-collector etcd-servers event-ttl feature-gates
        runtime-config secure-port service-account-issuer service-account-signing-key-file
        service-cluster-ip-range service-node-port-range tls-cert-file tls-private-key-file
        token-auth-file",
    ignored: "
        advertise-address aggregator-reject-forwarding-redirect audit-log-batch-* audit-log-compress
        audit-log-format audit-log-max* audit-log-mode audit-log-truncate-* audit-log-version
        audit-webhook-batch-* audit-webhook-initial-backoff audit-webhook-mode
        audit-webhook-truncate-* audit-webhook-version authentication-token-webhook-cache-ttl
        authentication-token-webhook-version authorization-webhook-cache-*
        authorization-webhook-version contention-profiling coordinated-leadership-*
        delete-collection-workers enable-aggregator-routing enable-priority-and-fairness
        endpoint-reconciler-type etcd-compaction-interval etcd-count-metric-poll-period
        etcd-db-metric-poll-interval etcd-healthcheck-timeout etcd-prefix etcd-readycheck-timeout
        external-hostname goaway-chance http2-max-streams-per-connection kubelet-*
        lease-reuse-duration-seconds livez-grace-period log-* logging-format
        max-connection-bytes-per-sec max-mutating-requests-inflight max-requests-inflight
        min-request-timeout permit-address-sharing permit-port-sharing profiling proxy-client-*
        request-timeout service-account-extend-token-expiration service-account-jwks-uri
        service-account-key-file service-account-lookup shutdown-* storage-backend
        storage-initialization-timeout storage-media-type v vmodule watch-cache watch-cache-sizes",
};

pub const ETCD: Vocabulary = Vocabulary {
    program: super::ETCD,
    supported: "data-dir listen-client-urls",
    ignored: "
        advertise-client-urls auto-compaction-* backend-* debug election-timeout enable-pprof
        experimental-* grpc-keepalive-* heartbeat-interval initial-* listen-peer-urls log-* logger
        max-snapshots max-txn-ops max-wals name quota-backend-bytes snapshot-count unsafe-no-fsync
        wal-dir watch-progress-notify-interval",
};

/// The admission plugins that kube-apiserver runs unless it is told otherwise.
pub const DEFAULT_PLUGINS: &str = "
    CertificateApproval CertificateSigning CertificateSubjectRestriction DefaultIngressClass
    DefaultStorageClass DefaultTolerationSeconds LimitRanger MutatingAdmissionWebhook
    NamespaceLifecycle PersistentVolumeClaimResize PodSecurity Priority ResourceQuota RuntimeClass
    ServiceAccount StorageObjectInUseProtection TaintNodesByCondition ValidatingAdmissionPolicy
    ValidatingAdmissionWebhook";

/// Those that do nothing with the default feature gates, whether they are on or off.
pub const IDLE_PLUGINS: &str =
    "AlwaysAdmit ClusterTrustBundleAttest MutatingAdmissionPolicy PodTopologyLabels";

/// The rest, which this server doesn't have.
pub const ABSENT_PLUGINS: &str = "
    AlwaysDeny AlwaysPullImages DenyServiceExternalIPs EventRateLimit ExtendedResourceToleration
    ImagePolicyWebhook LimitPodHardAntiAffinityTopology NamespaceAutoProvision NamespaceExists
    NodeRestriction OwnerReferencesPermissionEnforcement PodNodeSelector PodTolerationRestriction";
