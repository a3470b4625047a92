apiVersion: apps/v1
kind: Deployment
metadata:
  name: manager
  namespace: operators
spec:
  selector:
    matchLabels: {app: manager}
  template:
    metadata:
      labels: {app: manager}
    spec:
      serviceAccountName: manager
      containers:
      - name: manager
        image: registry.example.com/manager:2.1
