# The audit scanner skips rules with a wildcard, and gives up on a policy if a CREATE rule names a subresource.
# So these rules name their resources; deploy/ adds the wildcard rule for owner references.
rules:
  - apiGroups: [""]
    apiVersions: [v1]
    resources: [pods, replicationcontrollers, namespaces]
    operations: [CREATE, UPDATE]
  - apiGroups: [""]
    apiVersions: [v1]
    resources: [pods/ephemeralcontainers, pods/resize, namespaces/status, namespaces/finalize]
    operations: [UPDATE]
  - apiGroups: [""]
    apiVersions: [v1]
    resources: [persistentvolumeclaims]
    operations: [CREATE]
  - apiGroups: [apps]
    apiVersions: [v1]
    resources: [deployments, replicasets, statefulsets, daemonsets]
    operations: [CREATE, UPDATE]
  - apiGroups: [batch]
    apiVersions: [v1]
    resources: [jobs, cronjobs]
    operations: [CREATE, UPDATE]
mutating: true
backgroundAudit: true
executionMode: kubewarden-wapc
minimumKubewardenVersion: 1.29.0
contextAwareResources:
  - {apiVersion: v1, kind: Namespace}
  - {apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition}
  - {apiVersion: security.openshift.io/v1, kind: SecurityContextConstraints}
  - {apiVersion: v1, kind: PersistentVolumeClaim}
hostCapabilities:
  - kubernetes/can_i
  - kubernetes/get_resource
  - kubernetes/list_resources_all
  - oci/v1/oci_manifest_config
annotations:
  io.artifacthub.displayName: clusterfit
  io.artifacthub.resources: Pod, Deployment, ReplicaSet, StatefulSet, DaemonSet, Job, CronJob, ReplicationController, Namespace
  io.artifacthub.keywords: openshift, scc, uid, psp, ownerReferences, finalizers
  io.kubewarden.policy.title: clusterfit
  io.kubewarden.policy.version: 0.3.0
  io.kubewarden.policy.description: Gives, explains and repairs OpenShift's verdicts on UID ranges, SCCs and owner references
  io.kubewarden.policy.ociUrl: registry.example.com/policies/clusterfit
  io.kubewarden.policy.license: Apache-2.0
  io.kubewarden.policy.category: PSP
  io.kubewarden.policy.severity: medium
