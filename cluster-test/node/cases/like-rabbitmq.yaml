about: Like Docker's rabbitmq, it may start as root, and refuses a cookie on its claim that others can read.
images:
  registry.example.com/like-rabbitmq:1:
    users: {rabbitmq: {uid: 999, home: /var/lib/rabbitmq}}
    files:
      /var/lib/rabbitmq: {uid: 999, mode: "1777"}
      /run.sh: |
        #!/bin/sh
        set -e
        if [ "$(id -u)" = 0 ]; then
          find "$HOME" ! -user rabbitmq -exec chown rabbitmq {} +
          exec su rabbitmq -c /run.sh
        fi
        stat -c %a "$HOME/.erlang.cookie" | grep -q 00 || { echo "The cookie is open to others."; exit 1; }
        cat "$HOME/.erlang.cookie"
        echo READY; exec sleep inf
    config: {Cmd: [/run.sh], Env: [HOME=/var/lib/rabbitmq], Volumes: {/var/lib/rabbitmq: {}}}
claims:
  data:
    seed: |
      echo old > .erlang.cookie
      chmod 400 .erlang.cookie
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
          image: registry.example.com/like-rabbitmq:1
          volumeMounts: [{name: data, mountPath: /var/lib/rabbitmq}]
