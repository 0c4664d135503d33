//! kube-apiserver's feature gates, as its metric `kubernetes_feature_enabled` lists them.

use super::arguments::{is_among, parse_switch};

/// Whether an item of `--feature-gates`, such as `kube:WatchList=true`, leaves the API as it is.
pub fn changes_nothing(setting: &str) -> bool {
    let setting = setting.trim_start().trim_start_matches("kube:");
    let Some((gate, value)) = setting.split_once('=') else { return false };
    let Ok(is_on) = parse_switch(gate, value.trim()) else { return false };
    is_among(if is_on { ON } else { OFF }, gate.trim()) || is_among(INTERNAL, gate.trim())
}

/// Those that tune upstream's caches, encoders and logs.
const INTERNAL: &str = "
    APIServerTracing APIServingWithRoutine BtreeWatchCache ConcurrentWatchObjectDecode
    ConsistentListFromCache ContextualLogging DetectCacheInconsistency InOrderInformers
    InformerResourceVersion ListFromCacheSnapshot LoggingAlphaOptions LoggingBetaOptions
    ResilientWatchCacheInitialization SeparateCacheWatchRPC SizeBasedListCostEstimate
    StorageNamespaceIndex StreamingCollectionEncodingToJSON StreamingCollectionEncodingToProtobuf
    WatchCacheInitializationPostStartHook WatchListClient";

/// The others that are on by default.
const ON: &str = "
    APIResponseCompression APIServerIdentity AggregatedDiscoveryRemoveBetaType
    AllowParsingUserUIDFromCertAuth AnonymousAuthConfigurableEndpoints AnyVolumeDataSource
    AuthorizeNodeWithSelectors AuthorizeWithSelectors CPUManagerPolicyBetaOptions
    CPUManagerPolicyOptions CRDValidationRatcheting CSIMigrationPortworx ComponentSLIs
    ContainerCheckpoint CronJobsScheduledAnnotation CustomResourceFieldSelectors DRAAdminAccess
    DRAPrioritizedList DRAResourceClaimDeviceStatus DRASchedulerFilterTimeout DeclarativeValidation
    DisableAllocatorDualWrite DisableCPUQuotaWithExclusiveCPUs DisableNodeKubeProxyVersion
    DynamicResourceAllocation ExecProbeTimeout ExternalServiceAccountTokenSigner
    GracefulNodeShutdown GracefulNodeShutdownBasedOnPodPriority HonorPVReclaimPolicy
    ImageMaximumGCAge InPlacePodVerticalScaling JobBackoffLimitPerIndex JobManagedBy
    JobPodReplacementPolicy JobSuccessPolicy KubeletCgroupDriverFromCRI KubeletFineGrainedAuthz
    KubeletPSI KubeletPodResourcesDynamicResources KubeletPodResourcesGet
    KubeletPodResourcesListUseActivePods KubeletSeparateDiskGC
    KubeletServiceAccountTokenForCredentialProviders KubeletTracing LoadBalancerIPMode
    LogarithmicScaleDown MatchLabelKeysInPodAffinity MatchLabelKeysInPodTopologySpread
    MatchLabelKeysInPodTopologySpreadSelectorMerge MemoryManager MultiCIDRServiceAllocator
    NFTablesProxyMode NodeInclusionPolicyInPodTopologySpread NodeSwap OpenAPIEnums
    OrderedNamespaceDeletion PodDeletionCost PodIndexLabel PodLevelResources PodLifecycleSleepAction
    PodLifecycleSleepActionAllowZero PodObservedGenerationTracking
    PodReadyToStartContainersCondition PodSchedulingReadiness PortForwardWebsockets
    PreferSameTrafficDistribution PreventStaticPodAPIReferences ProbeHostPodSecurityStandards
    ProcMountType RecoverVolumeExpansionFailure RecursiveReadOnlyMounts RelaxedDNSSearchValidation
    RelaxedEnvironmentVariableValidation ReloadKubeletServerCertificateFile RemoteRequestHeaderUID
    RetryGenerateName RotateKubeletServerCertificate SELinuxChangePolicy
    SELinuxMountReadWriteOncePod SchedulerAsyncPreemption SchedulerPopFromBackoffQ
    SchedulerQueueingHints SeparateTaintEvictionController ServiceAccountNodeAudienceRestriction
    ServiceAccountTokenJTI ServiceAccountTokenNodeBinding ServiceAccountTokenNodeBindingValidation
    ServiceAccountTokenPodNodeInfo ServiceTrafficDistribution SidecarContainers
    SizeMemoryBackedVolumes StatefulSetAutoDeletePVC StatefulSetSemanticRevisionComparison
    StorageVersionHash StrictCostEnforcementForVAP StrictCostEnforcementForWebhooks
    StructuredAuthenticationConfiguration StructuredAuthenticationConfigurationEgressSelector
    StructuredAuthorizationConfiguration SupplementalGroupsPolicy SystemdWatchdog
    TokenRequestServiceAccountUIDValidation TopologyAwareHints TopologyManagerPolicyBetaOptions
    TopologyManagerPolicyOptions TranslateStreamCloseWebsocketRequests
    UnauthenticatedHTTP2DOSMitigation UserNamespacesSupport VolumeAttributesClass WatchList WinDSR
    WinOverlay WindowsGracefulNodeShutdown";

/// And those that are off.
const OFF: &str = "
    AllAlpha AllowDNSOnlyNodeCSR AllowInsecureKubeletCertificateSigningRequests
    AllowOverwriteTerminationGracePeriodSeconds AllowServiceLBStatusOnNonLB
    AllowUnsafeMalformedObjectDeletion CBORServingAndStorage CPUManagerPolicyAlphaOptions
    CSIVolumeHealth ClearingNominatedNodeNameAfterBinding ClientsAllowCBOR ClientsPreferCBOR
    CloudControllerManagerWebhook ClusterTrustBundle ClusterTrustBundleProjection ComponentFlagz
    ComponentStatusz ContainerRestartRules ContainerStopSignals CoordinatedLeaderElection
    CrossNamespaceVolumeDataSource CustomCPUCFSQuotaPeriod DRAConsumableCapacity
    DRADeviceBindingConditions DRADeviceTaints DRAExtendedResource DRAPartitionableDevices
    DeclarativeValidationTakeover DeploymentReplicaSetTerminatingReplicas EnvFiles EventedPLEG
    GitRepoVolumeDriver HPAConfigurableTolerance HPAScaleToZero HostnameOverride ImageVolume
    InPlacePodVerticalScalingAllocatedStatus InPlacePodVerticalScalingExclusiveCPUs
    InPlacePodVerticalScalingExclusiveMemory InTreePluginPortworxUnregister KMSv1
    KubeletCrashLoopBackOffMax KubeletEnsureSecretPulledImages KubeletInUserNamespace
    KubeletRegistrationGetOnExistsOnly LocalStorageCapacityIsolationFSQuotaMonitoring
    MaxUnavailableStatefulSet MemoryQoS MutableCSINodeAllocatableCount MutatingAdmissionPolicy
    NodeLogQuery NominatedNodeNameForExpectation PodAndContainerStatsFromCRI PodCertificateRequest
    PodLogsQuerySplitStreams PodTopologyLabelsAdmission QOSReserved
    ReduceDefaultCrashLoopBackOffDecay RelaxedServiceNameValidation ResourceHealthStatus
    RuntimeClassInImageCriApi SELinuxMount SchedulerAsyncAPICalls StorageCapacityScoring
    StorageVersionAPI StorageVersionMigrator StrictIPCIDRValidation
    TopologyManagerPolicyAlphaOptions UnknownVersionInteroperabilityProxy
    UserNamespacesPodSecurityStandards WatchFromStorageWithoutResourceVersion
    WindowsCPUAndMemoryAffinity WindowsHostNetwork";
