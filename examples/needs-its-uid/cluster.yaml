apiVersion: v1
kind: Namespace
metadata:
  name: shop
  annotations:
    openshift.io/sa.scc.uid-range: 1000750000/10000
    openshift.io/sa.scc.supplemental-groups: 1000750000/10000
    openshift.io/sa.scc.mcs: s0:c27,c24
