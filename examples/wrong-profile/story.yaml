title: Wrong profile
summary: nginx runs as root. The non-root profile comes first and admits it, and the kubelet then refuses to start it.
sender: {username: dana, groups: [system:authenticated]}
settings:
  pods:
    profiles:
    - {name: non-root, runAsUser: {rule: MustRunAsNonRoot}}
    - {name: any-user, users: ["system:serviceaccount:sites:nginx"]}
    images:
      users: {"nginx:*": "0"}
