about: Like CoreDNS, its command has a file capability for port 53, and the pod names no UID.
images:
  registry.example.com/like-coredns:1:
    users: {nonroot: {uid: 65532}}
    files:
      /httpd: {copy: /usr/bin/busybox, capabilities: [NET_BIND_SERVICE]}
    config: {User: "65532:65532", Entrypoint: [/httpd, -f, -p, "53"], ExposedPorts: {53/tcp: {}}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: app}
spec:
  selector: {matchLabels: {app: app}}
  template:
    metadata: {labels: {app: app}}
    spec:
      containers:
        - name: app
          image: registry.example.com/like-coredns:1
          ports: [{containerPort: 53}]
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {add: [NET_BIND_SERVICE], drop: [ALL]}
          readinessProbe: {tcpSocket: {port: 53}, periodSeconds: 3}
