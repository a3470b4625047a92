about: Like Docker's haproxy, it has a named user, whose working folder takes the socket that a ConfigMap asks for.
images:
  registry.example.com/like-haproxy:1:
    debian: {haproxy: [/usr/sbin/haproxy]}
    users: {haproxy: {uid: 99, home: /var/lib/haproxy}}
    files:
      /var/lib/haproxy: {uid: 99}
    config: {User: haproxy, Cmd: [haproxy, -db, -f, /usr/local/etc/haproxy/haproxy.cfg], WorkingDir: /var/lib/haproxy}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: config}
data:
  haproxy.cfg: |
    global
      maxconn 100
      stats socket /var/lib/haproxy/stats
    frontend web
      bind :8080
      timeout client 5s
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: app}
spec:
  selector: {matchLabels: {app: app}}
  template:
    metadata: {labels: {app: app}}
    spec:
      volumes: [{name: config, configMap: {name: config}}]
      containers:
        - name: app
          image: registry.example.com/like-haproxy:1
          volumeMounts: [{name: config, mountPath: /usr/local/etc/haproxy}]
          readinessProbe: {tcpSocket: {port: 8080}, periodSeconds: 3}
