#!/usr/bin/env bats
# Holds the reading of real images against their trial. containers/Containerfile has the images and what is expected.

load containers/helpers

setup_file() {
  needs podman runc mmdebstrap docker-registry jq
  use_own_podman "$BATS_FILE_TMPDIR"
  local debian=${DEBIAN_ROOTS:-$HERE/../../../target/debian}
  for package in nginx redis-server postgresql; do
    "$HERE/debian.sh" "$debian/$package.tar" "$package"
    podman import --quiet --change ENV=PATH=/usr/sbin:/usr/bin:/sbin:/bin "$debian/$package.tar" "localhost/debian-$package"
  done
  awk '/^FROM/ { print $4, expected } { expected = $2 " " $3 }' "$HERE/Containerfile" >"$WORK/expected"
  for name in $(cut -d' ' -f1 "$WORK/expected"); do
    build "$name" --layers --target "$name" <"$HERE/Containerfile"
    pod "$name" "{containers: [{name: app, image: $name}]}" >>"$WORK/pods.yaml"
  done
  try --seconds "${TRIAL_SECONDS:-5}" --format json "$WORK/pods.yaml" >"$WORK/report.json" || [ $? = 1 ]
}

teardown_file() {
  stop_everything
}

# help_of NAME RULE
help_of() {
  jq -r --arg name "$1" --arg rule "$2" \
    '.objects[] | select(.name == $name).findings[] | select(.rule == $rule) | .message, .help[]' "$WORK/report.json"
}

@test "the reading and the trial say what is expected of each image" {
  jq -r '.objects[] | [.findings[].rule] as $rules | [
      .name,
      if $rules - ["trial-failed", "trial-inconclusive"] == [] then "silent" else "warns" end,
      ($rules | if index("trial-failed") then "fails" elif index("trial-inconclusive") then "inconclusive" else "starts" end)
    ] | join(" ")' "$WORK/report.json" >"$WORK/found"
  awk '{ count[$2 " " $3]++ } END {
    printf "# %d images: %d agree, %d false alarms, %d missed\n",
      NR, count["warns fails"] + count["silent starts"], count["warns starts"], count["silent fails"] }' "$WORK/found" >&3
  diff "$WORK/expected" "$WORK/found"
}

@test "a cure starts each image that fails" {
  for name in $(awk '$3 == "fails" { print $1 }' "$WORK/expected"); do
    run help_of "$name" trial-failed
    says "Its log says" "made it start"
  done
  run help_of nginx-as-it-comes trial-failed
  says 'ip_unprivileged_port_start to "80"' "mount an emptyDir" "RUN chgrp"
  run help_of redis-as-it-comes trial-failed
  says "/etc/redis/redis.conf" "RUN chgrp -R 0 /etc/redis"
}

@test "fix keeps the UID of the Redis that needs it, and drops that of the one made fit" {
  start_registry $((REGISTRY_PORT + 2))
  local uid
  uid=$(podman run --rm --network=none redis-fit id -u)
  for name in redis-as-it-comes redis-fit; do
    pod "$name" "{securityContext: {runAsUser: $uid}, containers: [{name: app, image: '$(push "$name" $((REGISTRY_PORT + 2)))'}]}" \
      >"$WORK/$name.yaml"
  done
  run clusterfit fix --pull "$WORK/redis-as-it-comes.yaml"
  says "runAsUser: $uid" "not repaired" "needs its UID"
  run clusterfit check --pull "$WORK/redis-as-it-comes.yaml"
  says "needs UID $uid" "/etc/redis"
  run clusterfit fix --pull "$WORK/redis-fit.yaml"
  says "no access is lost"
  never_says "runAsUser: $uid"
}
