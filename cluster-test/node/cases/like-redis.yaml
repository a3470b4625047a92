about: Like Docker's redis, it starts as root, takes over /data and becomes UID 999. The claim holds a dump.
ready: Ready to accept connections
images:
  registry.example.com/like-redis:1:
    debian: {redis-server: [/usr/bin/redis-server]}
    users: {redis: {uid: 999}}
    files:
      /data: {uid: 999}
      /entry.sh: |
        #!/bin/sh
        set -e
        if [ "$(id -u)" = 0 ]; then
          find . ! -user redis -exec chown redis {} +
          exec su redis -c "exec $*"
        fi
        exec "$@"
    config: {Entrypoint: [/entry.sh], Cmd: [redis-server], WorkingDir: /data, Volumes: {/data: {}}}
claims:
  data:
    seed: |
      redis-server --save '1 1' >/tmp/log &
      until grep -q Ready /tmp/log; do sleep 1; done
      kill $! && wait
      chmod 600 dump.rdb
      chown -R 999:999 .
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
      containers:
        - name: app
          image: registry.example.com/like-redis:1
          ports: [{containerPort: 6379}]
          volumeMounts: [{name: data, mountPath: /data}]
