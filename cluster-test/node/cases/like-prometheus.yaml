about: Like Prometheus' chart, it fixes every ID at 65534, on a claim with a log to replay.
images:
  registry.example.com/like-prometheus:1:
    files:
      /prometheus: {uid: 65534, mode: "775"}
      /run.sh: |
        #!/bin/sh
        set -e
        date > /data/queries.active
        date >> /data/wal/00000000
        echo READY; exec sleep inf
    config: {User: nobody, Cmd: [/run.sh], WorkingDir: /prometheus, Volumes: {/prometheus: {}}}
claims:
  data:
    seed: |
      mkdir wal
      echo old > wal/00000000
      chown -R 65534:65534 .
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
      securityContext: {runAsUser: 65534, runAsGroup: 65534, fsGroup: 65534, runAsNonRoot: true}
      containers:
        - name: app
          image: registry.example.com/like-prometheus:1
          volumeMounts: [{name: data, mountPath: /data}]
