about: The image is made for OpenShift, so group 0 may write. It looks up its user's name.
images:
  registry.example.com/group0:1:
    files:
      /app/data: {uid: 1001, gid: 0, mode: "775"}
      /run.sh: |
        #!/bin/sh
        set -e
        whoami
        date > /app/data/state
        echo READY; exec sleep inf
    config: {User: "1001", Cmd: [/run.sh]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: app}
spec:
  selector: {matchLabels: {app: app}}
  template:
    metadata: {labels: {app: app}}
    spec:
      securityContext: {runAsUser: 1001, runAsGroup: 0, fsGroup: 1001}
      containers:
        - name: app
          image: registry.example.com/group0:1
