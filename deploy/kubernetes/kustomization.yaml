# Allocates ranges, and warns about pods and owners. Add the component ../enforce to repair and refuse.
# Run ../create-scc-roles.sh once as well.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../base
  - namespaces.yaml
  - validating.yaml
labels:
  - pairs: {app.kubernetes.io/part-of: clusterfit}
patches:
  - target: {labelSelector: "clusterfit/judges in (pods, namespaces)"}
    path: add-ons.yaml
