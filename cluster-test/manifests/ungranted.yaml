# Workloads that get no Pod as they are, and for which every default SCC that would do allows much more than they need.
apiVersion: apps/v1
kind: Deployment
metadata: {name: host-path}
spec:
  selector: {matchLabels: {app: host-path}}
  template:
    metadata: {labels: {app: host-path}}
    spec:
      serviceAccountName: host-path
      volumes: [{name: logs, hostPath: {path: /var/log}}]
      containers:
        - name: app
          image: registry.example.com/app:1
          volumeMounts: [{name: logs, mountPath: /logs, readOnly: true}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: capability}
spec:
  selector: {matchLabels: {app: capability}}
  template:
    metadata: {labels: {app: capability}}
    spec:
      serviceAccountName: capability
      containers:
        - name: app
          image: registry.example.com/app:1
          securityContext: {capabilities: {add: [NET_ADMIN]}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: host-pid}
spec:
  selector: {matchLabels: {app: host-pid}}
  template:
    metadata: {labels: {app: host-pid}}
    spec:
      serviceAccountName: host-pid
      hostPID: true
      securityContext: {runAsUser: 0}
      containers: [{name: app, image: registry.example.com/app:1}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: several-uids}
spec:
  selector: {matchLabels: {app: several-uids}}
  template:
    metadata: {labels: {app: several-uids}}
    spec:
      serviceAccountName: several-uids
      securityContext: {fsGroup: 2000}
      initContainers:
        - {name: prepare, image: registry.example.com/app:1, securityContext: {runAsUser: 999}}
      containers:
        - {name: app, image: registry.example.com/app:1, securityContext: {runAsUser: 1001, capabilities: {add: [IPC_LOCK]}}}
        - {name: metrics, image: registry.example.com/app:1, securityContext: {runAsUser: 65534}}
