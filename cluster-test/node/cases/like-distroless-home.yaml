about: Like an image on distroless' nonroot tag, it starts in a home that only UID 65532 may enter.
images:
  registry.example.com/like-distroless-home:1:
    users: {nonroot: {uid: 65532}}
    files:
      /home/nonroot: {uid: 65532, mode: "700"}
      /home/nonroot/config.yaml: {text: "port: 8080", uid: 65532}
      /run.sh: |
        #!/bin/sh
        set -e
        cat config.yaml
        echo READY; exec sleep inf
    config: {User: "65532", Cmd: [/run.sh], WorkingDir: /home/nonroot}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: app}
spec:
  selector: {matchLabels: {app: app}}
  template:
    metadata: {labels: {app: app}}
    spec:
      securityContext: {runAsNonRoot: true}
      containers:
        - name: app
          image: registry.example.com/like-distroless-home:1
