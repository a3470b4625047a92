about: The example operator. Its recorder runs as 1000 on a port of the node.
images:
  registry.example.com/recorder:1:
    config: {User: "1000", Cmd: [sh, -ec, httpd -p 48797; echo READY; exec sleep inf]}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: app}
spec:
  selector: {matchLabels: {app: app}}
  template:
    metadata: {labels: {app: app}}
    spec:
      hostNetwork: true
      containers:
        - name: app
          image: registry.example.com/recorder:1
          ports: [{containerPort: 48797, hostPort: 48797}]
          securityContext: {runAsUser: 1000}
