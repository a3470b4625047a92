# `make deploy` writes this from deploy/chart.
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata:
  name: clusterfit
  labels: {app.kubernetes.io/part-of: clusterfit, clusterfit/platform: kubernetes}
value: 1000000000
description: Enforced namespaces get no pods without clusterfit's policy-server.
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: clusterfit
  namespace: kubewarden
  labels: {app.kubernetes.io/part-of: clusterfit, clusterfit/platform: kubernetes}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: clusterfit
  labels: {app.kubernetes.io/part-of: clusterfit, clusterfit/platform: kubernetes}
rules:
- apiGroups: ['']
  resources: [namespaces]
  verbs: [get, list, watch]
- apiGroups: ['']
  resources: [persistentvolumeclaims]
  verbs: [get]
- apiGroups: [apiextensions.k8s.io]
  resources: [customresourcedefinitions]
  verbs: [get, list, watch]
- apiGroups: [authorization.k8s.io]
  resources: [subjectaccessreviews]
  verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: clusterfit
  labels: {app.kubernetes.io/part-of: clusterfit, clusterfit/platform: kubernetes}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: clusterfit}
subjects:
- {kind: ServiceAccount, name: clusterfit, namespace: kubewarden}
---
apiVersion: policies.kubewarden.io/v1
kind: ClusterAdmissionPolicy
metadata:
  name: clusterfit-namespaces
  labels: {app.kubernetes.io/part-of: clusterfit, clusterfit/platform: kubernetes, clusterfit/judges: namespaces}
  annotations: {io.kubewarden.policy.category: UID ranges, io.kubewarden.policy.severity: high}
spec:
  module: registry://registry.example.com/policies/clusterfit:v0.3.0
  policyServer: clusterfit
  mode: protect
  mutating: true
  backgroundAudit: true
  failurePolicy: Ignore
  timeoutSeconds: 2
  namespaceSelector:
    matchExpressions:
    - key: kubernetes.io/metadata.name
      operator: NotIn
      values: [kube-system, kubewarden]
    - key: clusterfit/mode
      operator: NotIn
      values: [exempt]
  objectSelector:
    matchExpressions:
    - key: kubernetes.io/metadata.name
      operator: NotIn
      values: [kube-system, kubewarden]
    - key: clusterfit/mode
      operator: NotIn
      values: [exempt]
  settings:
    namespaces: {mode: warn, pool: 1000000000-1999999999/10000}
    owners: {action: ignore}
    phase: mutating
    platform: kubernetes
    pods: {action: repair}
  contextAwareResources:
  - {apiVersion: v1, kind: Namespace}
  rules:
  - apiGroups: ['']
    apiVersions: [v1]
    resources: [namespaces]
    operations: [CREATE, UPDATE]
  - apiGroups: ['']
    apiVersions: [v1]
    resources: [namespaces/status, namespaces/finalize]
    operations: [UPDATE]
  matchConditions:
  - name: something-is-due
    expression: |-
      oldObject == null ||
      oldObject.metadata.?labels[?'clusterfit/mode'].orValue('') == 'enforce' && !object.metadata.?labels[?'clusterfit/mode'].hasValue() ||
      ['uid-range', 'supplemental-groups', 'mcs'].map(name, 'openshift.io/sa.scc.' + name).exists(key,
        object.metadata.?annotations[?key] != oldObject.metadata.?annotations[?key]) ||
      request.?subResource.orValue('') == '' && !has(object.metadata.deletionTimestamp) &&
        !object.metadata.?annotations[?'openshift.io/sa.scc.uid-range'].hasValue()
  - name: outside-the-platform
    expression: |-
      object.metadata.?labels[?'clusterfit/mode'].orValue('') == 'enforce' ||
      ![object.metadata.?name.orValue('')].exists(name,
        name.startsWith('kube-') || name.startsWith('openshift-') || name in ["openshift","calico-apiserver","calico-system","cattle-fleet-system","cattle-system","cert-manager","istio-system","longhorn-system","tigera-operator"])
---
apiVersion: policies.kubewarden.io/v1
kind: ClusterAdmissionPolicy
metadata:
  name: clusterfit-chosen-ranges
  labels: {app.kubernetes.io/part-of: clusterfit, clusterfit/platform: kubernetes, clusterfit/judges: namespaces}
  annotations: {io.kubewarden.policy.category: UID ranges, io.kubewarden.policy.severity: high}
spec:
  module: registry://registry.example.com/policies/clusterfit:v0.3.0
  policyServer: clusterfit
  mode: protect
  mutating: true
  backgroundAudit: false
  failurePolicy: Fail
  timeoutSeconds: 10
  allowInsideAdmissionControllerNamespace: true
  namespaceSelector:
    matchExpressions:
    - key: clusterfit/mode
      operator: NotIn
      values: [exempt]
  objectSelector:
    matchExpressions:
    - key: clusterfit/mode
      operator: NotIn
      values: [exempt]
  settings:
    namespaces: {mode: warn, pool: 1000000000-1999999999/10000}
    owners: {action: ignore}
    phase: mutating
    platform: kubernetes
    pods: {action: repair}
  contextAwareResources:
  - {apiVersion: v1, kind: Namespace}
  rules:
  - apiGroups: ['']
    apiVersions: [v1]
    resources: [namespaces]
    operations: [CREATE, UPDATE]
  - apiGroups: ['']
    apiVersions: [v1]
    resources: [namespaces/status, namespaces/finalize]
    operations: [UPDATE]
  matchConditions:
  - name: chosen-without-permission-or-lost-while-enforced
    expression: |-
      !has(object.metadata.name) && object.metadata.?labels[?'kubernetes.io/metadata.name'].hasValue() ||
      oldObject != null && oldObject.metadata.?labels[?'clusterfit/mode'].orValue('') == 'enforce' && (
        !object.metadata.?labels[?'clusterfit/mode'].hasValue() ||
        ['uid-range', 'supplemental-groups', 'mcs'].map(name, 'openshift.io/sa.scc.' + name).exists(key,
          oldObject.metadata.?annotations[?key].hasValue() && !object.metadata.?annotations[?key].hasValue())) ||
      ['uid-range', 'supplemental-groups', 'mcs'].map(name, 'openshift.io/sa.scc.' + name).exists(key,
        object.metadata.?annotations[?key].hasValue() &&
        (oldObject == null || object.metadata.?annotations[?key] != oldObject.metadata.?annotations[?key])) &&
      !authorizer.group('security.openshift.io').resource('rangeallocations').check('update').allowed()
---
apiVersion: policies.kubewarden.io/v1
kind: ClusterAdmissionPolicy
metadata:
  name: clusterfit-owners-warn
  labels: {app.kubernetes.io/part-of: clusterfit, clusterfit/platform: kubernetes, clusterfit/judges: owners}
  annotations: {io.kubewarden.policy.category: Owner references, io.kubewarden.policy.severity: info}
spec:
  module: registry://registry.example.com/policies/clusterfit:v0.3.0
  policyServer: clusterfit
  mode: monitor
  mutating: true
  backgroundAudit: true
  failurePolicy: Ignore
  timeoutSeconds: 2
  namespaceSelector:
    matchExpressions:
    - key: kubernetes.io/metadata.name
      operator: NotIn
      values: [kube-system, kubewarden]
    - key: clusterfit/mode
      operator: NotIn
      values: [enforce, exempt]
  settings:
    owners: {action: warn}
    phase: mutating
    platform: kubernetes
    pods: {action: ignore}
  contextAwareResources:
  - {apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition}
  rules:
  - apiGroups: ['*']
    apiVersions: ['*']
    resources: ['*/*']
    operations: [CREATE, UPDATE]
  - apiGroups: [apps]
    apiVersions: [v1]
    resources: [statefulsets]
    operations: [CREATE]
  matchConditions:
  - name: outside-the-platform
    expression: |-
      ![request.?namespace.orValue('')].exists(name,
        name.startsWith('kube-') || name.startsWith('openshift-') || name in ["openshift","calico-apiserver","calico-system","cattle-fleet-system","cattle-system","cert-manager","istio-system","longhorn-system","tigera-operator"])
  - name: references-or-finalizers-changed
    expression: |-
      oldObject == null ? (
        has(object.metadata.ownerReferences) ||
        object.?spec.?volumeClaimTemplates.hasValue() && request.kind.kind == 'StatefulSet'
      ) : (
        object.metadata.?ownerReferences != oldObject.metadata.?ownerReferences ||
        object.metadata.?finalizers != oldObject.metadata.?finalizers ||
        request.kind.kind == 'StatefulSet' && object.spec.?volumeClaimTemplates != oldObject.spec.?volumeClaimTemplates)
  - name: not-a-pod-with-a-permitted-owner
    expression: |-
      !(oldObject == null && request.kind.group == '' && request.kind.kind == 'Pod' &&
        size(object.metadata.?ownerReferences.orValue([])) == 1 &&
        object.metadata.ownerReferences.all(owner,
          [owner.apiVersion, owner.kind] in [
            ['apps/v1', 'ReplicaSet'], ['apps/v1', 'StatefulSet'], ['apps/v1', 'DaemonSet'], ['batch/v1', 'Job']] &&
          authorizer.group(owner.apiVersion.split('/')[0]).resource(owner.kind.lowerAscii() + 's')
            .subresource('finalizers').namespace(request.namespace).name(owner.name).check('update').allowed()))
---
apiVersion: policies.kubewarden.io/v1
kind: ClusterAdmissionPolicy
metadata:
  name: clusterfit-owners-enforce
  labels: {app.kubernetes.io/part-of: clusterfit, clusterfit/platform: kubernetes, clusterfit/judges: owners}
  annotations: {io.kubewarden.policy.category: Owner references, io.kubewarden.policy.severity: high}
spec:
  module: registry://registry.example.com/policies/clusterfit:v0.3.0
  policyServer: clusterfit
  mode: protect
  mutating: true
  backgroundAudit: true
  failurePolicy: Ignore
  timeoutSeconds: 2
  namespaceSelector:
    matchExpressions:
    - key: kubernetes.io/metadata.name
      operator: NotIn
      values: [kube-system, kubewarden]
    - key: clusterfit/mode
      operator: In
      values: [enforce]
  settings:
    owners: {action: repair}
    phase: mutating
    platform: kubernetes
    pods: {action: ignore}
  contextAwareResources:
  - {apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition}
  rules:
  - apiGroups: ['*']
    apiVersions: ['*']
    resources: ['*/*']
    operations: [CREATE, UPDATE]
  - apiGroups: [apps]
    apiVersions: [v1]
    resources: [statefulsets]
    operations: [CREATE]
  matchConditions:
  - {name: in-scope, expression: 'request.?namespace.orValue('''') != '''''}
  - name: references-or-finalizers-changed
    expression: |-
      oldObject == null ? (
        has(object.metadata.ownerReferences) ||
        object.?spec.?volumeClaimTemplates.hasValue() && request.kind.kind == 'StatefulSet'
      ) : (
        object.metadata.?ownerReferences != oldObject.metadata.?ownerReferences ||
        object.metadata.?finalizers != oldObject.metadata.?finalizers ||
        request.kind.kind == 'StatefulSet' && object.spec.?volumeClaimTemplates != oldObject.spec.?volumeClaimTemplates)
  - name: not-a-pod-with-a-permitted-owner
    expression: |-
      !(oldObject == null && request.kind.group == '' && request.kind.kind == 'Pod' &&
        size(object.metadata.?ownerReferences.orValue([])) == 1 &&
        object.metadata.ownerReferences.all(owner,
          [owner.apiVersion, owner.kind] in [
            ['apps/v1', 'ReplicaSet'], ['apps/v1', 'StatefulSet'], ['apps/v1', 'DaemonSet'], ['batch/v1', 'Job']] &&
          authorizer.group(owner.apiVersion.split('/')[0]).resource(owner.kind.lowerAscii() + 's')
            .subresource('finalizers').namespace(request.namespace).name(owner.name).check('update').allowed()))
---
apiVersion: policies.kubewarden.io/v1
kind: ClusterAdmissionPolicy
metadata:
  name: clusterfit-owners-enforce-validating
  labels: {app.kubernetes.io/part-of: clusterfit, clusterfit/platform: kubernetes, clusterfit/judges: owners}
  annotations: {io.kubewarden.policy.category: Owner references, io.kubewarden.policy.severity: high}
spec:
  module: registry://registry.example.com/policies/clusterfit:v0.3.0
  policyServer: clusterfit
  mode: protect
  mutating: false
  backgroundAudit: false
  failurePolicy: Ignore
  timeoutSeconds: 2
  namespaceSelector:
    matchExpressions:
    - key: kubernetes.io/metadata.name
      operator: NotIn
      values: [kube-system, kubewarden]
    - key: clusterfit/mode
      operator: In
      values: [enforce]
  settings:
    owners: {action: repair}
    phase: validating
    platform: kubernetes
    pods: {action: ignore}
  contextAwareResources:
  - {apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition}
  rules:
  - apiGroups: ['*']
    apiVersions: ['*']
    resources: ['*/*']
    operations: [CREATE, UPDATE]
  - apiGroups: [apps]
    apiVersions: [v1]
    resources: [statefulsets]
    operations: [CREATE]
  matchConditions:
  - {name: in-scope, expression: 'request.?namespace.orValue('''') != '''''}
  - name: references-or-finalizers-changed
    expression: |-
      oldObject == null ? (
        has(object.metadata.ownerReferences) ||
        object.?spec.?volumeClaimTemplates.hasValue() && request.kind.kind == 'StatefulSet'
      ) : (
        object.metadata.?ownerReferences != oldObject.metadata.?ownerReferences ||
        object.metadata.?finalizers != oldObject.metadata.?finalizers ||
        request.kind.kind == 'StatefulSet' && object.spec.?volumeClaimTemplates != oldObject.spec.?volumeClaimTemplates)
  - name: not-a-pod-with-a-permitted-owner
    expression: |-
      !(oldObject == null && request.kind.group == '' && request.kind.kind == 'Pod' &&
        size(object.metadata.?ownerReferences.orValue([])) == 1 &&
        object.metadata.ownerReferences.all(owner,
          [owner.apiVersion, owner.kind] in [
            ['apps/v1', 'ReplicaSet'], ['apps/v1', 'StatefulSet'], ['apps/v1', 'DaemonSet'], ['batch/v1', 'Job']] &&
          authorizer.group(owner.apiVersion.split('/')[0]).resource(owner.kind.lowerAscii() + 's')
            .subresource('finalizers').namespace(request.namespace).name(owner.name).check('update').allowed()))
---
apiVersion: policies.kubewarden.io/v1
kind: ClusterAdmissionPolicy
metadata:
  name: clusterfit-pods-warn
  labels: {app.kubernetes.io/part-of: clusterfit, clusterfit/platform: kubernetes, clusterfit/judges: pods}
  annotations: {io.kubewarden.policy.category: Pod security, io.kubewarden.policy.severity: info}
spec:
  module: registry://registry.example.com/policies/clusterfit:v0.3.0
  policyServer: clusterfit
  mode: monitor
  mutating: true
  backgroundAudit: true
  failurePolicy: Ignore
  timeoutSeconds: 2
  namespaceSelector:
    matchExpressions:
    - key: kubernetes.io/metadata.name
      operator: NotIn
      values: [kube-system, kubewarden]
    - key: clusterfit/mode
      operator: NotIn
      values: [enforce, exempt]
  settings:
    namespaces: {pool: 1000000000-1999999999/10000}
    owners: {action: ignore}
    phase: mutating
    platform: kubernetes
    pods: {action: warn}
  contextAwareResources:
  - {apiVersion: v1, kind: Namespace}
  - {apiVersion: v1, kind: PersistentVolumeClaim}
  rules:
  - apiGroups: ['']
    apiVersions: [v1]
    resources: [pods]
    operations: [CREATE, UPDATE]
  - apiGroups: ['']
    apiVersions: [v1]
    resources: [pods/ephemeralcontainers, pods/resize]
    operations: [UPDATE]
  - apiGroups: ['']
    apiVersions: [v1]
    resources: [replicationcontrollers]
    operations: [CREATE, UPDATE]
  - apiGroups: [apps]
    apiVersions: [v1]
    resources: [deployments, replicasets, statefulsets, daemonsets]
    operations: [CREATE, UPDATE]
  - apiGroups: [batch]
    apiVersions: [v1]
    resources: [jobs, cronjobs]
    operations: [CREATE, UPDATE]
  matchConditions:
  - name: pod-or-template-changed
    expression: |-
      request.operation == 'CREATE' || (
        request.kind.kind == 'Pod' ? (
          object.spec != oldObject.spec ||
          ['openshift.io/scc', 'openshift.io/required-scc'].exists(key,
            object.metadata.?annotations[?key] != oldObject.metadata.?annotations[?key])) :
        request.kind.kind == 'CronJob' ? object.spec.jobTemplate != oldObject.spec.jobTemplate :
        !has(object.spec.template) || object.spec.?template != oldObject.spec.?template)
  - name: outside-the-platform
    expression: |-
      ![request.?namespace.orValue('')].exists(name,
        name.startsWith('kube-') || name.startsWith('openshift-') || name in ["openshift","calico-apiserver","calico-system","cattle-fleet-system","cattle-system","cert-manager","istio-system","longhorn-system","tigera-operator"])
---
apiVersion: policies.kubewarden.io/v1
kind: ClusterAdmissionPolicy
metadata:
  name: clusterfit-pods-keep
  labels: {app.kubernetes.io/part-of: clusterfit, clusterfit/platform: kubernetes, clusterfit/judges: pods}
  annotations: {io.kubewarden.policy.category: Pod security, io.kubewarden.policy.severity: high}
spec:
  module: registry://registry.example.com/policies/clusterfit:v0.3.0
  policyServer: clusterfit
  mode: protect
  mutating: true
  backgroundAudit: false
  failurePolicy: Fail
  timeoutSeconds: 10
  namespaceSelector:
    matchExpressions:
    - key: kubernetes.io/metadata.name
      operator: NotIn
      values: [kube-system, kubewarden]
    - key: clusterfit/mode
      operator: NotIn
      values: [enforce]
  settings:
    namespaces: {pool: 1000000000-1999999999/10000}
    owners: {action: ignore}
    phase: mutating
    platform: kubernetes
    pods: {action: warn}
  contextAwareResources:
  - {apiVersion: v1, kind: Namespace}
  - {apiVersion: v1, kind: PersistentVolumeClaim}
  rules:
  - apiGroups: ['']
    apiVersions: [v1]
    resources: [replicationcontrollers]
    operations: [CREATE, UPDATE]
  - apiGroups: [apps]
    apiVersions: [v1]
    resources: [deployments, replicasets, statefulsets, daemonsets]
    operations: [CREATE, UPDATE]
  - apiGroups: [batch]
    apiVersions: [v1]
    resources: [jobs, cronjobs]
    operations: [CREATE, UPDATE]
  matchConditions:
  - name: pod-or-template-changed
    expression: |-
      request.operation == 'CREATE' || (
        request.kind.kind == 'Pod' ? (
          object.spec != oldObject.spec ||
          ['openshift.io/scc', 'openshift.io/required-scc'].exists(key,
            object.metadata.?annotations[?key] != oldObject.metadata.?annotations[?key])) :
        request.kind.kind == 'CronJob' ? object.spec.jobTemplate != oldObject.spec.jobTemplate :
        !has(object.spec.template) || object.spec.?template != oldObject.spec.?template)
  - name: repaired-and-may-have-a-claim
    expression: |-
      oldObject != null && oldObject.metadata.?annotations[?'clusterfit/repaired'].hasValue() && (
        has(object.spec.volumeClaimTemplates) || !has(object.spec.template) ||
        object.spec.template.?spec.?volumes.orValue([]).exists(volume, has(volume.persistentVolumeClaim)))
---
apiVersion: policies.kubewarden.io/v1
kind: ClusterAdmissionPolicy
metadata:
  name: clusterfit-pods-enforce
  labels: {app.kubernetes.io/part-of: clusterfit, clusterfit/platform: kubernetes, clusterfit/judges: pods}
  annotations: {io.kubewarden.policy.category: Pod security, io.kubewarden.policy.severity: high}
spec:
  module: registry://registry.example.com/policies/clusterfit:v0.3.0
  policyServer: clusterfit
  mode: protect
  mutating: true
  backgroundAudit: true
  failurePolicy: Fail
  timeoutSeconds: 10
  namespaceSelector:
    matchExpressions:
    - key: kubernetes.io/metadata.name
      operator: NotIn
      values: [kube-system, kubewarden]
    - key: clusterfit/mode
      operator: In
      values: [enforce]
  settings:
    namespaces: {pool: 1000000000-1999999999/10000}
    owners: {action: ignore}
    phase: mutating
    platform: kubernetes
    pods: {action: repair}
  contextAwareResources:
  - {apiVersion: v1, kind: Namespace}
  - {apiVersion: v1, kind: PersistentVolumeClaim}
  rules:
  - apiGroups: ['']
    apiVersions: [v1]
    resources: [pods]
    operations: [CREATE, UPDATE]
  - apiGroups: ['']
    apiVersions: [v1]
    resources: [pods/ephemeralcontainers, pods/resize]
    operations: [UPDATE]
  - apiGroups: ['']
    apiVersions: [v1]
    resources: [replicationcontrollers]
    operations: [CREATE, UPDATE]
  - apiGroups: [apps]
    apiVersions: [v1]
    resources: [deployments, replicasets, statefulsets, daemonsets]
    operations: [CREATE, UPDATE]
  - apiGroups: [batch]
    apiVersions: [v1]
    resources: [jobs, cronjobs]
    operations: [CREATE, UPDATE]
  - apiGroups: ['']
    apiVersions: [v1]
    resources: [persistentvolumeclaims]
    operations: [CREATE]
  matchConditions:
  - name: pod-or-template-changed
    expression: |-
      request.operation == 'CREATE' || (
        request.kind.kind == 'Pod' ? (
          object.spec != oldObject.spec ||
          ['openshift.io/scc', 'openshift.io/required-scc'].exists(key,
            object.metadata.?annotations[?key] != oldObject.metadata.?annotations[?key])) :
        request.kind.kind == 'CronJob' ? object.spec.jobTemplate != oldObject.spec.jobTemplate :
        !has(object.spec.template) || object.spec.?template != oldObject.spec.?template)
  - name: not-a-plain-pod
    expression: |-
      !(
        request.operation == 'CREATE' && request.kind.kind == 'Pod' &&
        ![authorizer.serviceAccount(request.namespace, object.spec.?serviceAccountName.orValue('default')), authorizer].exists(who,
          who.group('security.openshift.io').resource('securitycontextconstraints')
            .namespace(request.namespace).name('anyuid').check('use').allowed()))
---
apiVersion: policies.kubewarden.io/v1
kind: ClusterAdmissionPolicy
metadata:
  name: clusterfit-pods-enforce-plain
  labels: {app.kubernetes.io/part-of: clusterfit, clusterfit/platform: kubernetes, clusterfit/judges: pods}
  annotations: {io.kubewarden.policy.category: Pod security, io.kubewarden.policy.severity: high}
spec:
  module: registry://registry.example.com/policies/clusterfit:v0.3.0
  policyServer: clusterfit
  mode: protect
  mutating: true
  backgroundAudit: false
  failurePolicy: Fail
  timeoutSeconds: 10
  namespaceSelector:
    matchExpressions:
    - key: kubernetes.io/metadata.name
      operator: NotIn
      values: [kube-system, kubewarden]
    - key: clusterfit/mode
      operator: In
      values: [enforce]
  settings:
    namespaces: {pool: 1000000000-1999999999/10000}
    owners: {action: ignore}
    phase: mutating
    platform: kubernetes
    pods:
      action: repair
      notGranted: [anyuid]
  contextAwareResources:
  - {apiVersion: v1, kind: Namespace}
  - {apiVersion: v1, kind: PersistentVolumeClaim}
  rules:
  - apiGroups: ['']
    apiVersions: [v1]
    resources: [pods]
    operations: [CREATE, UPDATE]
  - apiGroups: ['']
    apiVersions: [v1]
    resources: [pods/ephemeralcontainers, pods/resize]
    operations: [UPDATE]
  matchConditions:
  - name: a-plain-pod
    expression: |-
      request.operation == 'CREATE' && request.kind.kind == 'Pod' &&
      ![authorizer.serviceAccount(request.namespace, object.spec.?serviceAccountName.orValue('default')), authorizer].exists(who,
        who.group('security.openshift.io').resource('securitycontextconstraints')
          .namespace(request.namespace).name('anyuid').check('use').allowed())
---
apiVersion: policies.kubewarden.io/v1
kind: ClusterAdmissionPolicy
metadata:
  name: clusterfit-pods-enforce-validating
  labels: {app.kubernetes.io/part-of: clusterfit, clusterfit/platform: kubernetes, clusterfit/judges: pods}
  annotations: {io.kubewarden.policy.category: Pod security, io.kubewarden.policy.severity: high}
spec:
  module: registry://registry.example.com/policies/clusterfit:v0.3.0
  policyServer: clusterfit
  mode: protect
  mutating: false
  backgroundAudit: false
  failurePolicy: Fail
  timeoutSeconds: 10
  namespaceSelector:
    matchExpressions:
    - key: kubernetes.io/metadata.name
      operator: NotIn
      values: [kube-system, kubewarden]
    - key: clusterfit/mode
      operator: In
      values: [enforce]
  settings:
    namespaces: {pool: 1000000000-1999999999/10000}
    owners: {action: ignore}
    phase: validating
    platform: kubernetes
    pods: {action: repair}
  contextAwareResources:
  - {apiVersion: v1, kind: Namespace}
  - {apiVersion: v1, kind: PersistentVolumeClaim}
  rules:
  - apiGroups: ['']
    apiVersions: [v1]
    resources: [pods]
    operations: [CREATE, UPDATE]
  - apiGroups: ['']
    apiVersions: [v1]
    resources: [pods/ephemeralcontainers, pods/resize]
    operations: [UPDATE]
  - apiGroups: ['']
    apiVersions: [v1]
    resources: [replicationcontrollers]
    operations: [CREATE, UPDATE]
  - apiGroups: [apps]
    apiVersions: [v1]
    resources: [deployments, replicasets, statefulsets, daemonsets]
    operations: [CREATE, UPDATE]
  - apiGroups: [batch]
    apiVersions: [v1]
    resources: [jobs, cronjobs]
    operations: [CREATE, UPDATE]
  matchConditions:
  - name: pod-or-template-changed
    expression: |-
      request.operation == 'CREATE' || (
        request.kind.kind == 'Pod' ? (
          object.spec != oldObject.spec ||
          ['openshift.io/scc', 'openshift.io/required-scc'].exists(key,
            object.metadata.?annotations[?key] != oldObject.metadata.?annotations[?key])) :
        request.kind.kind == 'CronJob' ? object.spec.jobTemplate != oldObject.spec.jobTemplate :
        !has(object.spec.template) || object.spec.?template != oldObject.spec.?template)
---
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata:
  name: clusterfit
  labels: {app.kubernetes.io/part-of: clusterfit, clusterfit/platform: kubernetes}
spec:
  matchingPrecedence: 100
  priorityLevelConfiguration: {name: exempt}
  rules:
  - subjects:
    - kind: ServiceAccount
      serviceAccount: {name: clusterfit, namespace: kubewarden}
    resourceRules:
    - apiGroups: ['*']
      resources: ['*']
      verbs: [get, create]
      clusterScope: true
      namespaces: ['*']
---
apiVersion: policies.kubewarden.io/v1
kind: PolicyServer
metadata:
  name: clusterfit
  labels: {app.kubernetes.io/part-of: clusterfit, clusterfit/platform: kubernetes}
spec:
  affinity:
    podAntiAffinity:
      preferredDuringSchedulingIgnoredDuringExecution:
      - podAffinityTerm:
          labelSelector:
            matchLabels: {kubewarden/policy-server: clusterfit}
          topologyKey: kubernetes.io/hostname
        weight: 100
  env:
  - {name: KUBEWARDEN_POLICY_TIMEOUT, value: '15'}
  - {name: KUBEWARDEN_WORKERS, value: '16'}
  image: ghcr.io/kubewarden/adm-controller/policy-server:v1.36.0
  maxUnavailable: 1
  priorityClassName: clusterfit
  replicas: 2
  requests: {cpu: 100m, memory: 256Mi}
  serviceAccountName: clusterfit
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: clusterfit-mode
  labels: {app.kubernetes.io/part-of: clusterfit, clusterfit/platform: kubernetes}
spec:
  matchConstraints:
    resourceRules:
    - apiGroups: ['']
      apiVersions: [v1]
      resources: [namespaces]
      operations: [CREATE, UPDATE]
    - apiGroups: ['']
      apiVersions: [v1]
      resources: [namespaces/status, namespaces/finalize]
      operations: [UPDATE]
  variables:
  - {name: ofNew, expression: '''warn'''}
  - {name: before, expression: 'oldObject == null ? variables.ofNew : oldObject.metadata.?labels[?''clusterfit/mode''].orValue(''warn'')'}
  - {name: after, expression: 'object.metadata.?labels[?''clusterfit/mode''].orValue(oldObject == null ? variables.ofNew : ''warn'')'}
  validations:
  - {expression: 'variables.after == variables.before || variables.after in [''warn'', ''enforce'', ''exempt'']', message: 'The label
      clusterfit/mode must be warn, enforce or exempt.'}
  - {expression: variables.after == variables.before || authorizer.group('security.openshift.io').resource('rangeallocations').check('update').allowed(),
    message: Setting the label clusterfit/mode needs cluster-wide update on rangeallocations.security.openshift.io., reason: Forbidden}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: clusterfit-mode
  labels: {app.kubernetes.io/part-of: clusterfit, clusterfit/platform: kubernetes}
spec:
  policyName: clusterfit-mode
  validationActions: [Deny]
