#!/usr/bin/env bats
# The command as users install it.

setup() {
  root=$(cd "$BATS_TEST_DIRNAME/../.." && pwd)
  cd "$BATS_TEST_TMPDIR"
}

@test "cargo install works from git and from packages, and the command runs outside the checkout" {
  export CARGO_TARGET_DIR=$root/target/install
  # Cargo would take what an earlier run has built from another commit for this one's.
  (cd "$root" && cargo clean --quiet -p clusterfit-policy -p clusterfit)
  # A repository of its own, since cargo cannot fetch from a shallow clone.
  git init --quiet repository
  git -C "$root" archive HEAD | tar -x -C repository
  git -C repository add --all
  git -C repository -c user.name=test -c user.email=test@example.com commit --quiet --message test
  cargo install --quiet --debug --locked --root from-git --git "file://$PWD/repository" clusterfit
  (cd "$root" && cargo package --quiet --locked --allow-dirty --no-verify -p clusterfit-policy -p clusterfit)
  for package in "$CARGO_TARGET_DIR"/package/*.crate; do tar -xf "$package"; done
  cargo install --quiet --debug --root from-package --path clusterfit-[0-9]* \
    --config "patch.crates-io.clusterfit-policy.path='$(echo "$PWD"/clusterfit-policy-*)'"
  for installed in from-git from-package; do
    run $installed/bin/clusterfit check - <"$root/examples/fixed-uid/manifests.yaml"
    [ "$status" = 1 ]
    $installed/bin/clusterfit explain run-as-user | grep nonroot-v2
  done
}
