about: UID 1000 binds port 80.
unrestricted: crashes
images:
  registry.example.com/httpd:1:
    users: {app: {uid: 1000}}
    files:
      /run.sh: |
        #!/bin/sh
        set -e
        httpd -p 80
        echo READY; exec sleep inf
    config: {User: "1000", Cmd: [/run.sh], ExposedPorts: {80/tcp: {}}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: app}
spec:
  selector: {matchLabels: {app: app}}
  template:
    metadata: {labels: {app: app}}
    spec:
      securityContext: {runAsUser: 1000}
      containers:
        - name: app
          image: registry.example.com/httpd:1
          ports: [{containerPort: 80}]
