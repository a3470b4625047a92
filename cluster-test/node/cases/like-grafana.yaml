about: Like Grafana's chart, it runs as 472 after an init container's chown, on a claim with a database.
images:
  registry.example.com/like-grafana:1:
    users: {grafana: {uid: 472, gid: 0}}
    files:
      /var/lib/grafana: {uid: 472, gid: 0, mode: "777"}
      /run.sh: |
        #!/bin/sh
        set -e
        date >> /var/lib/grafana/grafana.db
        echo READY; exec sleep inf
    config: {User: "472", Cmd: [/run.sh]}
claims:
  data:
    seed: |
      echo old > grafana.db
      chmod 660 grafana.db
      chown -R 472:472 .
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
      securityContext: {runAsUser: 472, runAsGroup: 472, fsGroup: 472, runAsNonRoot: true}
      initContainers:
        - name: chown
          image: registry.example.com/like-grafana:1
          command: [chown, -R, "472:472", /var/lib/grafana]
          securityContext: {runAsUser: 0, runAsNonRoot: false, capabilities: {add: [CHOWN]}, seccompProfile: {type: RuntimeDefault}}
          volumeMounts: [{name: data, mountPath: /var/lib/grafana}]
      containers:
        - name: app
          image: registry.example.com/like-grafana:1
          volumeMounts: [{name: data, mountPath: /var/lib/grafana}]
          securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}, seccompProfile: {type: RuntimeDefault}}
