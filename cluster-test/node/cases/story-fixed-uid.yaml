about: The example fixed-uid. A controller that writes nothing asks for UID 65534.
images:
  registry.example.com/watcher:1:
    config: {User: "65532", Cmd: [sh, -c, echo READY; exec sleep inf]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: app}
spec:
  selector: {matchLabels: {app: app}}
  template:
    metadata: {labels: {app: app}}
    spec:
      securityContext: {runAsNonRoot: true, runAsUser: 65534}
      containers:
        - {name: app, image: "registry.example.com/watcher:1"}
