# The policy-server's configuration, as Kubewarden's controller writes it.
map(select(.kind == "ClusterAdmissionPolicy") | {
  key: "kw.cap.\(.metadata.name)",
  value: (.spec | {
    "module": .["module"], settings, contextAwareResources, timeoutEvalSeconds,
    allowedToMutate: .mutating, hostCapabilities: ["*"]
  })
}) | from_entries
