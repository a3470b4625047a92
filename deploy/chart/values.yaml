# kubernetes, openshift, or auto to go by what the cluster serves.
platform: auto

# Nothing is published at this address. For a server image that holds the module, use file:///clusterfit.wasm.
module: registry://registry.example.com/policies/clusterfit:v0.3.0

# Whether new namespaces are enforced, and the owners of objects outside any namespace are repaired.
# A namespace that exists goes by its label clusterfit/mode alone.
enforce: false

kubewardenNamespace: kubewarden

# On Kubernetes, the IDs that namespaces get their ranges from, and the size of a range.
pool: 1000000000-1999999999/10000

# The policy's settings, for every policy of this chart. An action holds where a namespace is enforced.
settings: {}

# On Kubernetes, the ClusterRoles system:openshift:scc:*, which a grant binds. OpenShift has its own.
sccRoles: true

# Requests in these namespaces, and in kube-* and openshift-*, wait for no warning. The audit still covers them, and a
# name frees no namespace from being enforced.
addOnNamespaces:
  - calico-apiserver
  - calico-system
  - cattle-fleet-system
  - cattle-system
  - cert-manager
  - istio-system
  - longhorn-system
  - tigera-operator

pods:
  # Webhook rules for the custom resources in settings.pods.templates.
  extraRules: []

owners:
  # On OpenShift a rule for every kind makes the kube-apiserver operator report VirtualResourceAdmissionError.
  everyKind: false
  # Without it, these are the groups of version v1 whose owners are judged there, besides the usual built-in ones.
  apiGroups:
    - cert-manager.io
    - gateway.networking.k8s.io
    - monitoring.coreos.com

# The spec of our PolicyServer. Any other of its fields may be added, such as tolerations or limits.
server:
  # Use the image of your Kubewarden release: kubectl get policyserver default -o jsonpath='{.spec.image}'
  image: ghcr.io/kubewarden/adm-controller/policy-server:v1.36.0
  replicas: 2
  maxUnavailable: 1
  requests: {cpu: 100m, memory: 256Mi}
  # A Secret of type kubernetes.io/dockerconfigjson in Kubewarden's namespace, for the module's registry.
  imagePullSecret: ""
  # For each registry with a CA of its own, a list of certificates in PEM.
  sourceAuthorities: {}
  # Registries that speak plain HTTP.
  insecureSources: []
  env: []
  affinity:
    podAntiAffinity:
      preferredDuringSchedulingIgnoredDuringExecution:
        - weight: 100
          podAffinityTerm:
            topologyKey: kubernetes.io/hostname
            labelSelector:
              matchLabels: {kubewarden/policy-server: clusterfit}

alerts:
  # A PrometheusRule, which needs the Prometheus operator.
  enabled: false
  labels: {}
