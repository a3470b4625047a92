# Warns about pods and owners. Add the component ../enforce to repair and refuse.
# OpenShift allocates ranges and has the last word, so there is no namespace policy and no validating one.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../base
patches:
  - target: {kind: ClusterAdmissionPolicy}
    patch: |-
      - {op: add, path: /spec/settings/platform, value: openshift}
      - {op: add, path: /metadata/labels/clusterfit~1platform, value: openshift}
  - target: {kind: ClusterAdmissionPolicy, name: clusterfit-pods}
    patch: |-
      - op: add
        path: /spec/contextAwareResources/-
        value: {apiVersion: security.openshift.io/v1, kind: SecurityContextConstraints}
      # A cluster need not have DeploymentConfigs, and the audit scanner gives up on a whole policy that names a missing
      # resource. It passes over a rule with a wildcard, so the version is one.
      - op: add
        path: /spec/rules/-
        value: {apiGroups: [apps.openshift.io], apiVersions: ["*"], resources: [deploymentconfigs], operations: [CREATE, UPDATE]}
      # The platform's own operators must not have their workloads changed.
      - {op: add, path: /spec/settings/exempt, value: {namespaces: [kube-*, openshift, openshift-*]}}
  - target: {kind: ClusterAdmissionPolicy, name: clusterfit-owners}
    path: owner-rules.yaml
  - target: {kind: ClusterRole, name: clusterfit}
    patch: |-
      - op: add
        path: /rules/-
        value: {apiGroups: [security.openshift.io], resources: [securitycontextconstraints], verbs: [get, list, watch]}
