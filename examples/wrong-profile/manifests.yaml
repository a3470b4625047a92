apiVersion: apps/v1
kind: Deployment
metadata:
  name: nginx
  namespace: sites
spec:
  selector:
    matchLabels: {app: nginx}
  template:
    metadata:
      labels: {app: nginx}
    spec:
      serviceAccountName: nginx
      containers:
      - name: nginx
        image: nginx
