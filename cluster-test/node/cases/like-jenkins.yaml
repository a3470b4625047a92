about: Like Jenkins' chart, it runs as 1000 with its home on a claim, which holds private keys.
images:
  registry.example.com/like-jenkins:1:
    users: {jenkins: {uid: 1000, home: /var/jenkins_home}}
    files:
      /var/jenkins_home: {uid: 1000}
      /run.sh: |
        #!/bin/sh
        set -e
        touch "$JENKINS_HOME/copy_reference_file.log"
        cat "$JENKINS_HOME/secrets/master.key"
        mkdir -p "$HOME/.cache"
        echo READY; exec sleep inf
    config: {User: jenkins, Cmd: [/run.sh], Env: [JENKINS_HOME=/var/jenkins_home], Volumes: {/var/jenkins_home: {}}}
claims:
  data:
    seed: |
      mkdir -m 700 secrets
      echo old > secrets/master.key
      chown -R 1000:1000 .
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
      securityContext: {runAsUser: 1000, fsGroup: 1000, runAsNonRoot: true}
      containers:
        - name: app
          image: registry.example.com/like-jenkins:1
          volumeMounts: [{name: data, mountPath: /var/jenkins_home}]
          securityContext: {runAsUser: 1000, runAsGroup: 1000, readOnlyRootFilesystem: true, allowPrivilegeEscalation: false}
