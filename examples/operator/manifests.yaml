apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: buckets.storage.example.com
  ownerReferences:
  - apiVersion: core.example.com/v1beta1
    kind: ConfigConnector
    name: main
    uid: 00000000-0000-4000-8000-000000000001
    controller: true
    blockOwnerDeletion: true
spec:
  group: storage.example.com
  scope: Namespaced
  names: {kind: Bucket, plural: buckets}
  versions:
  - name: v1
    served: true
    storage: true
    schema: {openAPIV3Schema: {type: object}}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: webhook
  namespace: connector
spec:
  selector:
    matchLabels: {app: webhook}
  template:
    metadata:
      labels: {app: webhook}
    spec:
      serviceAccountName: webhook
      containers:
      - name: webhook
        image: registry.example.com/webhook:1.0
        securityContext:
          runAsNonRoot: true
          runAsUser: 1000
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: recorder
  namespace: connector
spec:
  selector:
    matchLabels: {app: recorder}
  template:
    metadata:
      labels: {app: recorder}
    spec:
      serviceAccountName: recorder
      hostNetwork: true
      containers:
      - name: recorder
        image: registry.example.com/recorder:1.0
        ports:
        - {containerPort: 48797, hostPort: 48797}
        securityContext:
          runAsUser: 1000
