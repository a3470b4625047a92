about: Like LinuxServer's images, it must start as root, edits its accounts, and then becomes the user that PUID names.
images:
  registry.example.com/like-linuxserver:1:
    users: {abc: {uid: 911, home: /config}}
    files:
      /config: {}
      /init: |
        #!/bin/sh
        set -e
        mkdir -p /run/s6
        sed -i "s/:911:911:/:$PUID:$PUID:/" /etc/passwd
        chown "$PUID:$PUID" /config
        exec su abc -c /run.sh
      /run.sh: |
        #!/bin/sh
        set -e
        date >> /config/settings
        echo READY; exec sleep inf
    config: {Entrypoint: [/init], Volumes: {/config: {}}}
claims:
  data:
    seed: |
      echo old > settings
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
      containers:
        - name: app
          image: registry.example.com/like-linuxserver:1
          volumeMounts: [{name: data, mountPath: /config}]
          env: [{name: PUID, value: "1000"}]
