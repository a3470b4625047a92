about: Like node-exporter's chart, it reads the node's /proc and /sys as 65534, on the node's network.
images:
  registry.example.com/like-node-exporter:1:
    files:
      /run.sh: |
        #!/bin/sh
        set -e
        cat /host/proc/1/stat /host/sys/class/net/eth0/mtu
        httpd -p 9100
        echo READY; exec sleep inf
    config: {User: nobody, Cmd: [/run.sh]}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: app}
spec:
  selector: {matchLabels: {app: app}}
  template:
    metadata: {labels: {app: app}}
    spec:
      hostNetwork: true
      hostPID: true
      securityContext: {runAsUser: 65534, runAsGroup: 65534, fsGroup: 65534, runAsNonRoot: true}
      volumes: [{name: proc, hostPath: {path: /proc}}, {name: sys, hostPath: {path: /sys}}]
      containers:
        - name: app
          image: registry.example.com/like-node-exporter:1
          ports: [{containerPort: 9100}]
          securityContext: {readOnlyRootFilesystem: true}
          volumeMounts: [{name: proc, mountPath: /host/proc, readOnly: true}, {name: sys, mountPath: /host/sys, readOnly: true}]
