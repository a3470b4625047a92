about: A root image reads a Secret of mode 0400, and refuses it if others can read it too.
images:
  registry.example.com/secret-mode:1:
    files:
      /run.sh: |
        #!/bin/sh
        set -e
        stat -L -c %a /keys/id | grep -q 00 || { echo "The key is open to others."; exit 1; }
        cat /keys/id
        echo READY; exec sleep inf
    config: {Cmd: [/run.sh]}
---
apiVersion: v1
kind: Secret
metadata: {name: key}
stringData: {id: example}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: app}
spec:
  selector: {matchLabels: {app: app}}
  template:
    metadata: {labels: {app: app}}
    spec:
      volumes: [{name: data, secret: {secretName: key, defaultMode: 256}}]
      containers:
        - name: app
          image: registry.example.com/secret-mode:1
          volumeMounts: [{name: data, mountPath: /keys}]
