about: A script runs a program with a file capability, which the pod adds.
images:
  registry.example.com/filecap:1:
    files:
      /usr/local/bin/httpd: {copy: /usr/bin/busybox, capabilities: [NET_BIND_SERVICE]}
      /run.sh: |
        #!/bin/sh
        set -e
        /usr/local/bin/httpd -p 80
        echo READY; exec sleep inf
    config: {User: "65534", Cmd: [/run.sh]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: app}
spec:
  selector: {matchLabels: {app: app}}
  template:
    metadata: {labels: {app: app}}
    spec:
      securityContext: {runAsUser: 65534}
      containers:
        - name: app
          image: registry.example.com/filecap:1
          ports: [{containerPort: 80}]
          securityContext: {capabilities: {drop: [ALL], add: [NET_BIND_SERVICE]}}
