# `helm clusterfit` for Helm 3: helm plugin install ./helm-plugin/helm3
name: clusterfit
version: 0.3.0
usage: tell whether a chart will run on OpenShift, and how to cure it
description: Tells whether a chart will run on OpenShift, and how to cure it.
platformCommand:
  - command: clusterfit
