title: Stolen pod
summary: The image's files belong to UID 1001, but a custom SCC wins and runs it as 1000.
sender: {username: dana, groups: [system:authenticated]}
settings:
  pods:
    profiles: [defaults, cluster]
    images:
      users: {"registry.example.com/manager:*": "1001"}
