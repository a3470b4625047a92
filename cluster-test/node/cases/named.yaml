about: The image's USER is a name, and the pod sets runAsNonRoot with no UID.
unrestricted: not started
images:
  registry.example.com/named:1:
    users: {app: {uid: 1000}}
    files:
      /run.sh: |
        #!/bin/sh
        set -e
        whoami
        echo READY; exec sleep inf
    config: {User: app, Cmd: [/run.sh]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: app}
spec:
  selector: {matchLabels: {app: app}}
  template:
    metadata: {labels: {app: app}}
    spec:
      securityContext: {runAsNonRoot: true}
      containers:
        - name: app
          image: registry.example.com/named:1
