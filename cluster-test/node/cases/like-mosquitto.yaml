about: Like eclipse-mosquitto, it runs chown only if it is root, and the program itself then changes its user.
images:
  registry.example.com/like-mosquitto:1:
    debian: {mosquitto: [/usr/sbin/mosquitto]}
    users: {mosquitto: {uid: 1883}}
    files:
      /mosquitto/data: {uid: 1883}
      /mosquitto/mosquitto.conf: |
        listener 1883
        persistence true
        persistence_location /mosquitto/data/
      /entry.sh: |
        #!/bin/sh
        set -e
        if [ "$(id -u)" = 0 ]; then chown -R mosquitto:mosquitto /mosquitto; fi
        exec "$@"
    config: {Entrypoint: [/entry.sh], Cmd: [mosquitto, -c, /mosquitto/mosquitto.conf], Volumes: {/mosquitto/data: {}}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: app}
spec:
  selector: {matchLabels: {app: app}}
  template:
    metadata: {labels: {app: app}}
    spec:
      containers:
        - name: app
          image: registry.example.com/like-mosquitto:1
          readinessProbe: {tcpSocket: {port: 1883}, periodSeconds: 3}
