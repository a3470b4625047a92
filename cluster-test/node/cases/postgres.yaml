about: Debian's PostgreSQL runs as UID 999, on a claim with a database.
ready: ready to accept connections
images:
  registry.example.com/postgres:1:
    debian:
      postgresql-17:
        - /usr/lib/postgresql/17/bin/initdb
        - /usr/lib/postgresql/17/bin/postgres
        - /usr/lib/postgresql/17/lib/dict_snowball.so
        - /usr/lib/postgresql/17/lib/plpgsql.so
        - /usr/share/postgresql/17
      tzdata: [/usr/share/zoneinfo/Etc]
    users: {postgres: {uid: 999, home: /var/lib/postgresql}}
    files:
      /var/lib/postgresql: {uid: 999, mode: "1777"}
      /run/postgresql: {uid: 999, mode: "3777"}
      /entry.sh: |
        #!/bin/sh
        set -e
        chmod 700 "$PGDATA" || :
        exec "$@"
    config:
      Entrypoint: [/entry.sh]
      Cmd: [postgres, -c, fsync=off, -c, shared_buffers=1MB, -c, autovacuum=off]
      Env: ['PATH=/usr/lib/postgresql/17/bin:/usr/bin:/bin', PGDATA=/var/lib/postgresql/data/pg]
claims:
  data:
    seed: |
      chown 999:999 .
      su postgres -c "/usr/lib/postgresql/17/bin/initdb --no-sync --locale=C --auth=trust $PWD/pg"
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
          image: registry.example.com/postgres:1
          volumeMounts: [{name: data, mountPath: /var/lib/postgresql/data}]
