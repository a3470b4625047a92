about: The program writes to $HOME, which comes from /etc/passwd and is open to group 0.
images:
  registry.example.com/home:1:
    users: {app: {uid: 1000, gid: 0}}
    files:
      /home/app: {uid: 1000, gid: 0, mode: "775"}
      /run.sh: |
        #!/bin/sh
        set -e
        mkdir -p "$HOME/.cache"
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
          image: registry.example.com/home:1
