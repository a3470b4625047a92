about: A root image starts without reading its private data, which lies on storage that ignores fsGroup.
images:
  registry.example.com/tools:1: {config: {Cmd: [sh]}}
claims:
  data:
    ignores_fs_group: true
    seed: |
      echo old > rows
      chmod 600 rows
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
      containers:
        - name: app
          image: registry.example.com/tools:1
          command: [sh, -ec, echo READY; exec sleep inf]
          volumeMounts: [{name: data, mountPath: /data}]
