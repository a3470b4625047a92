#!/usr/bin/env bats
# The Helm plugins, the pre-commit hook and the GitHub Action. A test skips, and says so, if its tool is missing.

setup() {
  root=$(cd "$BATS_TEST_DIRNAME/../.." && pwd)
  cd "$BATS_TEST_TMPDIR"
  export HELM_DATA_HOME=$PWD/helm HELM_CACHE_HOME=$PWD/helm HELM_CONFIG_HOME=$PWD/helm KUBECONFIG=$PWD/no-cluster
  cp -r "$BATS_TEST_DIRNAME/chart" chart
  mkdir -p empty/templates 'my apps'
  cp chart/Chart.yaml empty
  cp "$root/examples/fixed-uid/manifests.yaml" 'my apps/web.yaml'
}

needs() {
  command -v "$1" >/dev/null || skip "${2:-$1} is not on PATH"
}

# The command takes the namespace that Helm has kept for itself, and its exit code comes through.
command_works() {
  run "$1" clusterfit check chart -n shop
  [ "$status" = 1 ]
  [[ $output == *"in namespace shop"* && $output == *"1 object judged"* ]]
  "$1" clusterfit check --help | grep 'Usage: helm clusterfit check'
}

# The arguments are a `helm template` with the post-renderer.
post_renderer_works() {
  "$@" chart | clusterfit check - | grep '1 admitted'
  "$@" empty
}

@test "Helm 4 has the command beside the post-renderer" {
  needs helm
  [[ $(helm version --short) == v4.* ]] || skip "helm is not Helm 4"
  helm plugin install "$root/helm-plugin"
  helm plugin install "$root/helm-plugin/helm4"
  command_works helm
  post_renderer_works helm template --post-renderer clusterfit
}

@test "Helm 3 has the command and the post-renderer" {
  needs "${HELM3:-}" 'the Helm 3 of $HELM3'
  "$HELM3" plugin install "$root/helm-plugin/helm3"
  command_works "$HELM3"
  post_renderer_works "$HELM3" template --post-renderer clusterfit --post-renderer-args fix --post-renderer-args -
}

@test "the pre-commit hook fails until the manifest is repaired" {
  needs pre-commit
  export PRE_COMMIT_HOME=$PWD/pre-commit
  git init --quiet hooks
  cp "$root/.pre-commit-hooks.yaml" hooks
  git -C hooks add --all
  git -C hooks -c user.name=test -c user.email=test@example.com commit --quiet --message test
  cd 'my apps'
  printf 'version: 1\npaths: [.]\n' >.clusterfit.yaml
  git init --quiet
  git add --all
  run pre-commit try-repo ../hooks clusterfit --all-files
  [ "$status" = 1 ]
  [[ $output == *"runAsUser is 65534"* ]]
  clusterfit fix --write
  pre-commit try-repo ../hooks clusterfit --all-files
}

# Runs the action's last script as the runner would, with the variables that are given as NAME=VALUE.
action() {
  awk '/^      run: \|$/ { script = ""; next } { script = script $0 "\n" } END { printf "%s", script }' "$root/action.yml" >step.sh
  env "$@" bash --noprofile --norc -eo pipefail step.sh
}

@test "the action annotates, writes SARIF, and fails as check does" {
  run action INPUT_PATHS=$'my apps\n' INPUT_OPENSHIFT=4.20 INPUT_STRICT=true INPUT_SARIF=report.sarif
  [ "$status" = 1 ]
  [[ $output == "::error file=my apps/web.yaml,line="* ]]
  grep '"ruleId": "run-as-user"' report.sarif
  printf 'version: 1\npaths: [my apps]\nexceptions: [{rule: run-as-user, file: my apps, reason: a test}]\n' >.clusterfit.yaml
  action
}

@test "the action takes its inputs as text" {
  run action INPUT_PATHS='$(touch made); touch made' INPUT_ARGS=$'--as\n`touch made`'
  [ "$status" = 2 ]
  [[ $output == *'$(touch made); touch made'* && ! -e made ]]
  [ "$(grep -c '\${{' "$root/action.yml")" = "$(grep -cE '^ +(INPUT_[A-Z]+|working-directory): \$\{\{' "$root/action.yml")" ]
}

@test "a workflow that uses the action passes actionlint" {
  needs actionlint
  git init --quiet
  mkdir -p .github/workflows
  cp "$root/action.yml" .
  echo '{on: push, jobs: {check: {runs-on: ubuntu-latest, steps: [{uses: ./, with: {paths: chart, strict: true}}]}}}' >.github/workflows/ci.yml
  actionlint
}
