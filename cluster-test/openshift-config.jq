# MicroShift's configuration of the API server, changed to run from one folder and on loopback only.

# These plugins need servers and resources that only a whole OpenShift has.
def unavailable_plugins: [
  "authorization.openshift.io/" + ("RestrictSubjectBindings", "ValidateRoleBindingRestriction"),
  "autoscaling.openshift.io/ManagementCPUsOverride",
  "config.openshift.io/DenyDeleteClusterConfiguration",
  "config.openshift.io/Validate" + ("APIServer", "Authentication", "Console", "FeatureGate", "Image", "OAuth", "Project", "Scheduler"),
  "image.openshift.io/ImagePolicy",
  "quota.openshift.io/" + ("ClusterResourceQuota", "ValidateClusterResourceQuota")
];

.[0] | del(.metadata)
| .servingInfo.bindAddress = "127.0.0.1:\($port)"
| .servicesSubnet = "10.96.0.0/16"
| .serviceAccountPublicKeyFiles = ["\($work)/accounts.key"]
| .admission.pluginConfig.PodSecurity.configuration.defaults.enforce = $enforce
| .admission.pluginConfig["route.openshift.io/RouteHostAssignment"].configuration =
    {apiVersion: "route.openshift.io/v1", kind: "HostAssignmentAdmissionConfig", domain: "apps.example.com"}
| .admission.pluginConfig["network.openshift.io/RestrictedEndpointsAdmission"].configuration =
    {apiVersion: "network.openshift.io/v1", kind: "RestrictedEndpointsAdmissionConfig", restrictedCIDRs: ["10.128.0.0/14", "172.30.0.0/16"]}
| .apiServerArguments |= (
    with_entries(select(.value | any(test("^/(etc|var)/")) | not))
    | .["enable-admission-plugins"] -= unavailable_plugins
    | .["disable-admission-plugins"] = unavailable_plugins
    | . + ({
        "advertise-address": "127.0.0.1",
        "audit-log-path": "\($work)/audit.log",
        "audit-policy-file": "\($work)/audit.yaml",
        "enable-aggregator-routing": "false",
        "endpoint-reconciler-type": "none",
        "etcd-servers": $etcd,
        "kubelet-certificate-authority": "\($work)/tls.crt",
        "kubelet-client-certificate": "\($work)/tls.crt",
        "kubelet-client-key": "\($work)/tls.key",
        "kubelet-preferred-address-types": "Hostname",
        "service-account-issuer": "https://127.0.0.1:\($port)",
        "service-account-signing-key-file": "\($work)/accounts.key",
        "tls-cert-file": "\($work)/tls.crt",
        "tls-private-key-file": "\($work)/tls.key",
        "token-auth-file": "\($work)/tokens.csv"
      } | map_values([.]))
  )
