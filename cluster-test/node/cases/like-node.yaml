about: Like an application on Docker's node, it runs as the user node, with a cache in its home.
images:
  registry.example.com/like-node:1:
    users: {node: {uid: 1000}}
    files:
      /home/node: {uid: 1000}
      /app: {uid: 1000}
      /run.sh: |
        #!/bin/sh
        set -e
        mkdir -p "$HOME/.npm/_logs"
        httpd -p 3000
        echo READY; exec sleep inf
    config: {User: node, Cmd: [/run.sh], WorkingDir: /app, ExposedPorts: {3000/tcp: {}}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: app}
spec:
  selector: {matchLabels: {app: app}}
  template:
    metadata: {labels: {app: app}}
    spec:
      securityContext: {runAsUser: 1000, runAsGroup: 1000, runAsNonRoot: true}
      containers:
        - name: app
          image: registry.example.com/like-node:1
          ports: [{containerPort: 3000}]
