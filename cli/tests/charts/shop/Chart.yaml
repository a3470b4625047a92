apiVersion: v2
name: shop
description: A chart that installs on plain Kubernetes, and gets no pods on OpenShift
version: 1.0.0
