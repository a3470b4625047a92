about: Like Docker's mysql under a chart, it runs as 999 on storage that ignores fsGroup, as NFS does.
images:
  registry.example.com/like-mysql-on-nfs:1:
    users: {mysql: {uid: 999}}
    files:
      /var/lib/mysql: {uid: 999, mode: "1777"}
      /run/mysqld: {uid: 999, mode: "1777"}
      /run.sh: |
        #!/bin/sh
        set -e
        echo $$ > /run/mysqld/mysqld.pid
        date >> /var/lib/mysql/ibdata1
        echo READY; exec sleep inf
    config: {Cmd: [/run.sh], Volumes: {/var/lib/mysql: {}}}
claims:
  data:
    ignores_fs_group: true
    seed: |
      echo old > ibdata1
      chmod 640 ibdata1
      chown -R 999:999 .
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: app}
spec:
  selector: {matchLabels: {app: app}}
  template:
    metadata: {labels: {app: app}}
    spec:
      volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]
      securityContext: {runAsUser: 999, fsGroup: 999}
      containers:
        - name: app
          image: registry.example.com/like-mysql-on-nfs:1
          volumeMounts: [{name: data, mountPath: /var/lib/mysql}]
