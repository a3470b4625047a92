about: Like Fluent Bit's chart, it is a root image that keeps its place in the node's /var/log.
images:
  registry.example.com/like-fluent-bit:1:
    files:
      /run.sh: |
        #!/bin/sh
        set -e
        ls /var/log/pods >/dev/null
        date > /var/log/positions.db
        echo READY; exec sleep inf
    config: {Cmd: [/run.sh]}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: app}
spec:
  selector: {matchLabels: {app: app}}
  template:
    metadata: {labels: {app: app}}
    spec:
      volumes: [{name: data, hostPath: {path: /var/log}}]
      containers:
        - name: app
          image: registry.example.com/like-fluent-bit:1
          volumeMounts: [{name: data, mountPath: /var/log}]
