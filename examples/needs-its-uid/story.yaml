title: Needs its UID
summary: Only UID 1001 may write the image's /data, so dropping the UID would crash it. A user namespace keeps it.
sender: {username: dana, groups: [system:authenticated]}
settings:
  pods:
    repairs: [drop-ids, user-namespace]
    # As `clusterfit image --format settings` prints it.
    images:
      users: {"registry.example.com/store:1.0": "1001"}
      needOwnUid: ["registry.example.com/store:1.0"]
