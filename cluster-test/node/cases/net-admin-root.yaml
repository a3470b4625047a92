about: The pod asks for root and NET_ADMIN. Its entry script also runs chown and su, as a VPN's does.
images:
  registry.example.com/dropper:1:
    users: {app: {uid: 999}}
    files:
      /data: {uid: 999}
      /entry.sh: |
        #!/bin/sh
        set -e
        chown -R app:app /data
        exec su app -c /run.sh
      /run.sh: |
        #!/bin/sh
        set -e
        date > /data/state
        echo READY; exec sleep inf
    config: {Entrypoint: [/entry.sh], Volumes: {/data: {}}, WorkingDir: /data}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: app}
spec:
  selector: {matchLabels: {app: app}}
  template:
    metadata: {labels: {app: app}}
    spec:
      securityContext: {runAsUser: 0}
      containers:
        - name: app
          image: registry.example.com/dropper:1
          securityContext: {capabilities: {add: [NET_ADMIN]}}
          command: [sh, -ec, ip addr add 192.0.2.1/32 dev lo; exec /entry.sh]
