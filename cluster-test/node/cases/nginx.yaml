about: Debian's nginx runs as root on port 80, with no securityContext.
ready: start worker process
images:
  registry.example.com/nginx:1:
    debian: {nginx: [/usr/sbin/nginx]}
    users: {www-data: {uid: 33, home: /var/www}}
    files:
      /var/lib/nginx: {}
      /var/log/nginx: {gid: 4}
      /etc/nginx/nginx.conf: |
        error_log /dev/stderr notice;
        user www-data; pid /run/nginx.pid;
        events {}
        http { access_log /dev/stdout;  server { listen 80; location / { return 200 "ok\n"; } } }
    config: {Cmd: [nginx, -g, daemon off;], ExposedPorts: {80/tcp: {}}}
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
          image: registry.example.com/nginx:1
          ports: [{containerPort: 80}]
