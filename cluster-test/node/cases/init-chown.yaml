about: An init container runs chown on a volume, as root.
images:
  registry.example.com/tools:1: {config: {Cmd: [sh]}}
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
      initContainers:
        - name: chown
          image: registry.example.com/tools:1
          volumeMounts: [{name: data, mountPath: /data}]
          securityContext: {runAsUser: 0}
          command: [sh, -ec, 'chown -R 1000:1000 /data']
      volumes: [{name: data, emptyDir: {}}]
      securityContext: {runAsUser: 1000, fsGroup: 1000}
      containers:
        - name: app
          image: registry.example.com/owned:1
          volumeMounts: [{name: data, mountPath: /app/data}]
