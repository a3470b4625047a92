about: Like Bitnami's redis chart, it fixes every ID at 1001, has a read-only root and gets a new claim.
ready: Ready to accept connections
images:
  registry.example.com/like-bitnami-redis:1:
    debian: {redis-server: [/usr/bin/redis-server]}
    files:
      /data: {mode: "775"}
    config: {User: "1001", Cmd: [redis-server, --dir, /data, --appendonly, "yes"], Env: [HOME=/]}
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
      securityContext: {fsGroup: 1001, fsGroupChangePolicy: Always}
      containers:
        - name: app
          image: registry.example.com/like-bitnami-redis:1
          securityContext:
            runAsUser: 1001
            runAsGroup: 1001
            runAsNonRoot: true
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
          volumeMounts: [{name: data, mountPath: /data}]
