about: Like Elasticsearch's chart, it sets a sysctl in a privileged init container, and then runs as 1000.
images:
  registry.example.com/like-elasticsearch:1:
    users: {elasticsearch: {uid: 1000}}
    files:
      /usr/share/elasticsearch/config: {uid: 1000, gid: 0, mode: "775"}
      /run.sh: |
        #!/bin/sh
        set -e
        date > config/elasticsearch.keystore
        date > data/node.lock
        echo READY; exec sleep inf
    config: {User: "1000:0", Cmd: [/run.sh], WorkingDir: /usr/share/elasticsearch}
claims:
  data-app-0: {}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: app}
spec:
  selector: {matchLabels: {app: app}}
  serviceName: app
  volumeClaimTemplates:
    - metadata: {name: data}
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
  template:
    metadata: {labels: {app: app}}
    spec:
      securityContext: {runAsUser: 1000, fsGroup: 1000}
      initContainers:
        - name: sysctl
          image: registry.example.com/like-elasticsearch:1
          command: [sysctl, -w, vm.max_map_count=262144]
          securityContext: {runAsUser: 0, privileged: true}
      containers:
        - name: app
          image: registry.example.com/like-elasticsearch:1
          volumeMounts: [{name: data, mountPath: /usr/share/elasticsearch/data}]
          securityContext: {runAsUser: 1000, runAsNonRoot: true, capabilities: {drop: [ALL]}}
