about: Like a chart's hook on a kubectl image, it is a Job of UID 1001 that keeps a cache in its home.
images:
  registry.example.com/like-kubectl-job:1:
    files:
      /.kube: {mode: "775"}
      /run.sh: |
        #!/bin/sh
        set -e
        mkdir -p "$HOME/.kube/cache"
    config: {User: "1001", Cmd: [/run.sh], Env: [HOME=/]}
---
apiVersion: batch/v1
kind: Job
metadata: {name: app}
spec:
  template:
    metadata: {labels: {app: app}}
    spec:
      restartPolicy: Never
      securityContext: {runAsUser: 1001}
      containers:
        - name: app
          image: registry.example.com/like-kubectl-job:1
