about: Like Traefik's chart, it runs a root image as 65532, and refuses certificates on its claim unless their mode is 600.
images:
  registry.example.com/like-traefik:1:
    files:
      /run.sh: |
        #!/bin/sh
        set -e
        [ "$(stat -c %a /data/acme.json)" = 600 ] || { echo "acme.json is open to others."; exit 1; }
        cat /data/acme.json
        httpd -p 8000
        echo READY; exec sleep inf
    config: {Cmd: [/run.sh], ExposedPorts: {80/tcp: {}}}
claims:
  data:
    seed: |
      echo {} > acme.json
      chmod 600 acme.json
      chown -R 65532:65532 .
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
      securityContext: {runAsUser: 65532, runAsGroup: 65532, runAsNonRoot: true}
      containers:
        - name: app
          image: registry.example.com/like-traefik:1
          volumeMounts: [{name: data, mountPath: /data}]
          ports: [{containerPort: 8000}]
          securityContext: {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
