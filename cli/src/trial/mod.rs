//! `clusterfit try`: starts each container as plain Kubernetes would, and as OpenShift would.
