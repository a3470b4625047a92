about: Like Vault's chart, it runs as 100 with its home in an emptyDir, and gets a new claim.
images:
  registry.example.com/like-vault:1:
    users: {vault: {uid: 100, gid: 1000}}
    files:
      /vault/logs: {uid: 100, gid: 1000}
      /vault/file: {uid: 100, gid: 1000}
      /run.sh: |
        #!/bin/sh
        set -e
        date > /tmp/storageconfig.hcl
        date > "$HOME/.vault-token"
        mkdir -p /vault/data/core
        echo READY; exec sleep inf
    config: {Cmd: [/run.sh], Volumes: {/vault/logs: {}, /vault/file: {}}}
claims:
  data-app-0: {}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: app}
spec:
  selector: {matchLabels: {app: app}}
  serviceName: app
  volumeClaimTemplates:
    - metadata: {name: data}
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
  template:
    metadata: {labels: {app: app}}
    spec:
      volumes: [{name: home, emptyDir: {}}]
      securityContext: {runAsUser: 100, runAsGroup: 1000, fsGroup: 1000, runAsNonRoot: true}
      containers:
        - name: app
          image: registry.example.com/like-vault:1
          env: [{name: HOME, value: /home/vault}]
          securityContext: {allowPrivilegeEscalation: false}
          volumeMounts: [{name: data, mountPath: /vault/data}, {name: home, mountPath: /home/vault}]
