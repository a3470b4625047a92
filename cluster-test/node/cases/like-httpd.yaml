about: Like Docker's httpd, it binds port 80 as root and keeps its pid in a folder of root's.
ready: resuming normal operations
images:
  registry.example.com/like-httpd:1:
    debian: {apache2-bin: [/usr/sbin/apache2, /usr/lib/apache2/modules/mod_mpm_prefork.so]}
    users: {www-data: {uid: 33}}
    files:
      /usr/local/apache2/logs: {}
      /usr/local/apache2/httpd.conf: |
        LoadModule mpm_prefork_module /usr/lib/apache2/modules/mod_mpm_prefork.so
        ServerName localhost
        Listen 80
        User www-data
        Group www-data
        PidFile logs/httpd.pid
        ErrorLog /proc/self/fd/2
    config:
      Cmd: [apache2, -d, /usr/local/apache2, -f, httpd.conf, -DFOREGROUND]
      WorkingDir: /usr/local/apache2
      ExposedPorts: {80/tcp: {}}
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
          image: registry.example.com/like-httpd:1
          ports: [{containerPort: 80}]
