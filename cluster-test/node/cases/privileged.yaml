about: A root image with no runAsUser is privileged, and mounts a tmpfs.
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
          securityContext: {privileged: true}
          command: [sh, -ec, mount -t tmpfs none /tmp; echo READY; exec sleep inf]
