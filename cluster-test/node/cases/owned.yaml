about: UID 1000 writes to a folder of the image that only it may write.
images:
  registry.example.com/owned:1:
    users: {app: {uid: 1000}}
    files:
      /app/data: {uid: 1000}
      /run.sh: |
        #!/bin/sh
        set -e
        date > /app/data/state
        echo READY; exec sleep inf
    config: {User: "1000", Cmd: [/run.sh]}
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
          image: registry.example.com/owned:1
