about: A claim holds a key that must stay private, and the pod has a user namespace.
images:
  registry.example.com/keycheck:1:
    users: {app: {uid: 1000}}
    files:
      /run.sh: |
        #!/bin/sh
        set -e
        k=${KEY:-/keys/id}
        m=$(stat -L -c %a $k)
        case $m in ?00) ;; *) echo "Permissions 0$m for $k are too open."; exit 1;; esac
        cat $k >/dev/null
        echo READY; exec sleep inf
    config: {Cmd: [/run.sh]}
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
      hostUsers: false
      securityContext: {runAsUser: 1000}
      containers:
        - name: app
          image: registry.example.com/keycheck:1
          env: [{name: KEY, value: /data/db/rows}]
          volumeMounts: [{name: data, mountPath: /data}]
