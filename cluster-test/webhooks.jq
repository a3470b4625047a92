# What Kubewarden's controller makes of a ClusterAdmissionPolicy, but with a URL in place of a Service.
# The names are those of Kubewarden 1.37.2 and later. They decide the order in which mutating webhooks run.
.[] | select(.kind == "ClusterAdmissionPolicy") | "kw.cap.\(.metadata.name)" as $name | .spec | {
  apiVersion: "admissionregistration.k8s.io/v1",
  kind: (if .mutating then "MutatingWebhookConfiguration" else "ValidatingWebhookConfiguration" end),
  metadata: {name: $name},
  webhooks: [{
    name: "\($name).kubewarden.admission",
    admissionReviewVersions: ["v1"],
    sideEffects: "None",
    clientConfig: {url: "\($server)/validate/\($name)", caBundle: $ca},
    namespaceSelector: {
      matchExpressions: (
        [{key: "kubernetes.io/metadata.name", operator: "NotIn", values: ["kubewarden"]}]
        + .namespaceSelector.matchExpressions
      )
    },
    rules, matchConditions, failurePolicy
  }]
}
