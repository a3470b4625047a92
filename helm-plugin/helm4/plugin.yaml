# `helm clusterfit` for Helm 4: helm plugin install ./helm-plugin/helm4
# The post-renderer has the plugin name clusterfit already. The command takes its name from the first word of `usage`.
apiVersion: v1
type: cli/v1
name: clusterfit-command
version: 0.3.0
runtime: subprocess
config:
  usage: clusterfit check|fix|grant|try CHART [flags]
  shortHelp: tell whether a chart will run on OpenShift, and how to cure it
runtimeConfig:
  platformCommand:
    - command: clusterfit
