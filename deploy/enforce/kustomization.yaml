# Turns warnings into repairs and refusals, on either platform.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target: {labelSelector: clusterfit/judges=pods}
    patch: |-
      - {op: replace, path: /spec/settings/pods/action, value: repair}
  - target: {labelSelector: clusterfit/judges=owners}
    patch: |-
      - {op: replace, path: /spec/settings/owners/action, value: repair}
  # Where nothing else enforces, a pod must not slip through while the server is down.
  - target: {labelSelector: "clusterfit/judges=pods,clusterfit/platform!=openshift"}
    patch: |-
      - {op: replace, path: /spec/failurePolicy, value: Fail}
