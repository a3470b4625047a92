title: Operator
summary: It creates a CRD that its ConfigConnector owns, a Deployment with UID 1000, and pods on the host's network.
sender:
  username: system:serviceaccount:connector:operator
  groups: [system:serviceaccounts, "system:serviceaccounts:connector", system:authenticated]
settings: {}
