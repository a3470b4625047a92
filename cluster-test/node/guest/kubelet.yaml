apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
containerRuntimeEndpoint: unix:///run/crio/crio.sock
cgroupDriver: cgroupfs
makeIPTablesUtilChains: false
resolvConf: ""
tlsCertFile: /node/tls.crt
tlsPrivateKeyFile: /node/tls.key
authentication: {x509: {clientCAFile: /node/tls.crt}, webhook: {enabled: false}}
authorization: {mode: AlwaysAllow}
# The one emulated processor is slow, and the images cannot be pulled again.
runtimeRequestTimeout: 10m
localStorageCapacityIsolation: false
imageGCHighThresholdPercent: 100
