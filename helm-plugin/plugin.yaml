# The post-renderer for Helm 4, which takes one only as a plugin: helm plugin install ./helm-plugin
# The folders helm3 and helm4 have the command `helm clusterfit`.
apiVersion: v1
type: postrenderer/v1
name: clusterfit
version: 0.3.0
runtime: subprocess
runtimeConfig:
  platformCommand:
    - command: clusterfit
      args: [fix, "-"]
