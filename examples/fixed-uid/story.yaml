title: Fixed UID
summary: A chart sets runAsUser 65534, which is outside the namespace's range.
sender: {username: dana, groups: [system:authenticated]}
settings: {}
