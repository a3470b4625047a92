about: Like nginx-unprivileged, it listens on 8080 and opens its cache to group 0. The pod fixes its IDs at 101.
ready: start worker process
images:
  registry.example.com/like-nginx-unprivileged:1:
    debian: {nginx: [/usr/sbin/nginx]}
    users: {nginx: {uid: 101}}
    files:
      /var/lib/nginx: {uid: 101, gid: 0, mode: "775"}
      /etc/nginx/nginx.conf: |
        error_log stderr notice;
        pid /tmp/nginx.pid;
        events {}
        http { access_log off; server { listen 8080; } }
    config: {User: "101", Cmd: [nginx, -g, daemon off;], ExposedPorts: {8080/tcp: {}}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: app}
spec:
  selector: {matchLabels: {app: app}}
  template:
    metadata: {labels: {app: app}}
    spec:
      securityContext: {runAsUser: 101, runAsGroup: 101}
      containers:
        - name: app
          image: registry.example.com/like-nginx-unprivileged:1
          ports: [{containerPort: 8080}]
