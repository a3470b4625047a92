# Helm 4 takes a post-renderer only as a plugin: helm plugin install ./helm-plugin
apiVersion: v1
type: postrenderer/v1
name: clusterfit
version: 0.1.0
runtime: subprocess
runtimeConfig:
  platformCommand:
    - command: clusterfit
      args: [fix, "-"]
