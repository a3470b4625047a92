apiVersion: v1
kind: Namespace
metadata:
  name: solar-production
  ownerReferences:
  - apiVersion: capsule.clastix.io/v1beta2
    kind: Tenant
    name: solar
    uid: 00000000-0000-4000-8000-000000000002
    controller: true
    blockOwnerDeletion: true
