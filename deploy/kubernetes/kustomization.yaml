# Allocates ranges, and warns about pods and owners. Add the component ../enforce to repair and refuse.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../base
  - namespaces.yaml
  - validating.yaml
  - scc-roles.yaml
