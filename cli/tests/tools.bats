#!/usr/bin/env bats
# The command with the tools that it is used with. A test skips, and says so, if its tool is missing.

setup() {
  root=$(cd "$BATS_TEST_DIRNAME/../.." && pwd)
  chart=$BATS_TEST_DIRNAME/chart
  cd "$BATS_TEST_TMPDIR"
  export HELM_DATA_HOME=$PWD/helm HELM_CACHE_HOME=$PWD/helm HELM_CONFIG_HOME=$PWD/helm KUBECONFIG=$PWD/no-cluster
}

needs() {
  command -v "$1" >/dev/null || skip "$1 is not on PATH"
}

@test "check refuses what helm template prints and the chart itself, and says that one template is unrendered" {
  needs helm
  helm template "$chart" >rendered.yaml
  run clusterfit check - <rendered.yaml
  [ "$status" = 1 ]
  [[ $output == *"runAsUser is 1000750000"* ]]
  run clusterfit check "$chart"
  [ "$status" = 1 ]
  [[ $output == *"runAsUser is 1000750000"* ]]
  run clusterfit check "$chart/templates/web.yaml"
  [ "$status" = 2 ]
  [[ $output == *"web.yaml:4: this is an unrendered template"* ]]
}

@test "fix works as Helm's post-renderer" {
  needs helm
  if [[ $(helm version --short) == v3.* ]]; then
    helm template "$chart" --post-renderer clusterfit --post-renderer-args fix --post-renderer-args - >rendered.yaml
  else
    helm plugin install "$root/helm-plugin"
    helm template "$chart" --post-renderer clusterfit >rendered.yaml
  fi
  clusterfit check rendered.yaml | grep '1 admitted'
  [ "$(grep -c 'runAs\|fsGroup' rendered.yaml)" = 1 ]
}

@test "kustomize applies the patches that fix prints" {
  needs kubectl
  for story in fixed-uid stolen-pod; do
    sed 's/^  name: web/  name: web.v1/' "$root/examples/$story/manifests.yaml" >manifests.yaml
    echo 'pods: {images: {users: {"*/manager:*": "1001"}}}' >settings.yaml
    flags=(--strict --settings settings.yaml --cluster "$root/examples/$story/cluster.yaml")
    run clusterfit check "${flags[@]}" manifests.yaml
    [ "$status" = 1 ]
    { echo 'resources: [manifests.yaml]' && clusterfit fix "${flags[@]}" --format kustomize manifests.yaml; } >kustomization.yaml
    kubectl kustomize . | clusterfit check "${flags[@]}" -
  done
}

@test "each kustomization in deploy/ renders, with settings that are valid" {
  needs kubectl
  needs jq
  for platform in kubernetes openshift; do
    make -s -C "$root" manifests PLATFORM=$platform ENFORCE=1 REGISTRY=example.org/own |
      kubectl patch --local -f - --type merge -p '{}' -o json | jq -c 'select(.kind == "ClusterAdmissionPolicy")' >policies.json
    jq -se --arg platform $platform 'length > 1 and all(.[].spec; (.["module"] | startswith("registry://example.org/own/clusterfit:v"))
      and (.settings.platform // "kubernetes") == $platform )
      and any(.[].spec; .settings.namespaces.mode == "enforce")' policies.json
    while read -r policy; do
      clusterfit check --settings - "$root/examples/tenant/cluster.yaml" <<<"$policy"
    done <policies.json
  done
}

@test "the kustomizations are those that the chart gives" {
  needs helm
  python3 "$root/deploy/generate.py" --check
}

@test "the chart finds the platform, passes settings on, and refuses what would stop the server or harm OpenShift" {
  needs helm
  chart() { helm template "$root/deploy/chart" "$@"; }
  [[ $(chart) == *system:openshift:scc:anyuid* && $(chart -a security.openshift.io/v1) != *system:openshift:scc:* ]]
  [[ $(chart --set settings.pods.action=deny --set server.imagePullSecret=login) == *'action: deny'*'imagePullSecret: login'* ]]
  for flags in '--set settings.pods.actoin=deny' '--set enforce=yes' '--set platform=kubernetes -a security.openshift.io/v1'; do
    # shellcheck disable=SC2086
    run chart $flags
    [ "$status" = 1 ]
  done
}

@test "SARIF is valid against its schema" {
  needs jsonschema
  [ -n "${SARIF_SCHEMA:-}" ] || skip "SARIF_SCHEMA does not name the schema of SARIF 2.1.0"
  clusterfit check --format sarif "$root/test_data/cases" >report.sarif || [ $? = 1 ]
  grep -q '"ruleId"' report.sarif
  jsonschema --instance report.sarif "$SARIF_SCHEMA"
}

@test "the command prints what the manual shows" {
  needs helm
  needs python3
  python3 "$root/cli/tests/transcripts.py"
}

@test "the workflows pass actionlint" {
  needs actionlint
  actionlint "$root"/.github/workflows/*.yml
}
