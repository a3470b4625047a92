about: Like Docker's memcached, it has a named user and writes nothing. The pod repeats the UID.
images:
  registry.example.com/like-memcached:1:
    debian: {memcached: [/usr/bin/memcached]}
    users: {memcache: {uid: 11211}}
    config: {User: memcache, Cmd: [memcached], ExposedPorts: {11211/tcp: {}}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: app}
spec:
  selector: {matchLabels: {app: app}}
  template:
    metadata: {labels: {app: app}}
    spec:
      securityContext: {runAsUser: 11211, runAsGroup: 11211, runAsNonRoot: true}
      containers:
        - name: app
          image: registry.example.com/like-memcached:1
          readinessProbe: {tcpSocket: {port: 11211}, periodSeconds: 3}
