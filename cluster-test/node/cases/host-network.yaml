about: A root image with no runAsUser binds port 80 on the node.
images:
  registry.example.com/tools:1: {config: {Cmd: [sh]}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: app}
spec:
  selector: {matchLabels: {app: app}}
  template:
    metadata: {labels: {app: app}}
    spec:
      hostNetwork: true
      containers:
        - name: app
          image: registry.example.com/tools:1
          ports: [{containerPort: 80}]
          command: [sh, -ec, httpd -p 80; echo READY; exec sleep inf]
