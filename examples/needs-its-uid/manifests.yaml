apiVersion: apps/v1
kind: Deployment
metadata:
  name: store
  namespace: shop
spec:
  selector:
    matchLabels: {app: store}
  template:
    metadata:
      labels: {app: store}
    spec:
      serviceAccountName: store
      securityContext:
        runAsNonRoot: true
        runAsUser: 1001
      containers:
      - name: store
        image: registry.example.com/store:1.0
