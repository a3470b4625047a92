about: UID 1000 runs a setuid helper, as with sudo.
images:
  registry.example.com/setuid:1:
    debian: {coreutils: [/usr/bin/id]}
    users: {app: {uid: 1000}}
    files:
      /usr/bin/as-root: {copy: /usr/bin/id, mode: "4755"}
      /run.sh: |
        #!/bin/sh
        set -e
        [ "$(/usr/bin/as-root -u)" = 0 ] || { echo "The helper is not root."; exit 1; }
        echo READY; exec sleep inf
    config: {User: "1000", Cmd: [/run.sh]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: app}
spec:
  selector: {matchLabels: {app: app}}
  template:
    metadata: {labels: {app: app}}
    spec:
      securityContext: {runAsUser: 1000}
      containers:
        - name: app
          image: registry.example.com/setuid:1
