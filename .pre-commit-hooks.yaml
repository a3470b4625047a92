# A verdict depends on the bindings and values in other files, so the hook judges whole paths and not the changed files.
# They come from `paths` in .clusterfit.yaml, or from the hook's `args`.
- id: clusterfit
  name: clusterfit
  description: Check that charts and manifests will run on OpenShift
  entry: clusterfit check
  language: system
  files: \.(ya?ml|json|tpl|tgz)$
  pass_filenames: false
