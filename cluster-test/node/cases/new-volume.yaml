about: UID 1000 writes to its own folder, and to a VOLUME that the image lacks.
images:
  registry.example.com/newvolume:1:
    users: {app: {uid: 1000}}
    files:
      /app/cache: {uid: 1000}
      /run.sh: |
        #!/bin/sh
        set -e
        date > /app/cache/x
        ls -lnd /data
        date > /data/state
        echo READY; exec sleep inf
    config: {User: "1000", Cmd: [/run.sh], Volumes: {/data: {}}}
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
          image: registry.example.com/newvolume:1
