about: A claim holds private data of UID 1000, and the pod sets fsGroup.
images:
  registry.example.com/store:1:
    users: {app: {uid: 1000}}
    files:
      /data: {uid: 1000}
      /run.sh: |
        #!/bin/sh
        set -e
        ls -lna /data /data/db
        cat /data/db/rows
        date >> /data/db/rows
        echo READY; exec sleep inf
    config: {User: "1000", Cmd: [/run.sh]}
claims:
  data:
    seed: |
      mkdir db
      echo old > db/rows
      chmod 700 db
      chmod 600 db/rows
      chown -R 1000:1000 .
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: app}
spec:
  selector: {matchLabels: {app: app}}
  template:
    metadata: {labels: {app: app}}
    spec:
      volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]
      securityContext: {runAsUser: 1000, fsGroup: 1000}
      containers:
        - name: app
          image: registry.example.com/store:1
          volumeMounts: [{name: data, mountPath: /data}]
