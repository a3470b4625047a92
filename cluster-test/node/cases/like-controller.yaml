about: Like a controller on a distroless image, it runs as 65532 and reads only its token.
images:
  registry.example.com/like-controller:1:
    users: {nonroot: {uid: 65532}}
    files:
      /home/nonroot: {uid: 65532, mode: "700"}
      /run.sh: |
        #!/bin/sh
        set -e
        wc -c /var/run/secrets/kubernetes.io/serviceaccount/token
        echo READY; exec sleep inf
    config: {User: "65532:65532", Cmd: [/run.sh], WorkingDir: /}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: app}
spec:
  selector: {matchLabels: {app: app}}
  template:
    metadata: {labels: {app: app}}
    spec:
      securityContext: {runAsUser: 65532, runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}
      containers:
        - name: app
          image: registry.example.com/like-controller:1
          securityContext: {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
