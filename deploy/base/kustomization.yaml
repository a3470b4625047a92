# What both platforms share. Install ../kubernetes or ../openshift, not this.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - server.yaml
  - pods.yaml
  - owners.yaml
# Uninstalling deletes what has this label, and nothing else.
labels:
  - pairs: {app.kubernetes.io/part-of: clusterfit}
