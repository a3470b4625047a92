about: A root image with no runAsUser adds NET_ADMIN, and adds an address.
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
      containers:
        - name: app
          image: registry.example.com/tools:1
          securityContext: {capabilities: {add: [NET_ADMIN]}}
          command: [sh, -ec, ip addr add 192.0.2.1/32 dev lo; echo READY; exec sleep inf]
