about: Debian's PostgreSQL as UID 999, which makes its database on an empty claim. data.bats runs it.
images:
  registry.example.com/database:1:
    debian:
      postgresql-17:
        - /usr/lib/postgresql/17/bin/initdb
        - /usr/lib/postgresql/17/bin/postgres
        - /usr/lib/postgresql/17/lib/dict_snowball.so
        - /usr/lib/postgresql/17/lib/plpgsql.so
        - /usr/share/postgresql/17
      tzdata: [/usr/share/zoneinfo/Etc]
    users: {postgres: {uid: 999}}
    files:
      /entry.sh: |
        #!/bin/sh
        set -e
        [ -e "$PGDATA" ] || initdb --no-sync --locale=C --auth=trust
        chmod 700 "$PGDATA"
        exec postgres -c fsync=off -c shared_buffers=1MB -c autovacuum=off -c unix_socket_directories=
    config:
      User: postgres
      Cmd: [/entry.sh]
      Env: ['PATH=/usr/lib/postgresql/17/bin:/usr/bin:/bin', PGDATA=/data/pg]
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db}
spec:
  podManagementPolicy: Parallel
  selector: {matchLabels: {app: db}}
  template:
    metadata: {labels: {app: db}}
    spec:
      tolerations: [{key: databases, operator: Exists}]
      securityContext: {runAsUser: 999, fsGroup: 999}
      containers:
        - name: db
          image: registry.example.com/database:1
          volumeMounts: [{name: data, mountPath: /data}]
  volumeClaimTemplates:
    - metadata: {name: data}
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
