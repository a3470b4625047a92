#!/usr/bin/env bats
# `clusterfit try` and `--pull` with podman and docker-registry, on small images made of busybox.

load containers/helpers

setup_file() {
  needs podman runc busybox setcap jq
  use_own_podman "$BATS_FILE_TMPDIR"
  mkdir -p "$WORK/context"
  cp "$(command -v busybox)" "$WORK/context/"
  build base <<'END'
FROM scratch
COPY busybox /bin/busybox
RUN ["/bin/busybox", "--install", "-s", "/bin"]
RUN mkdir -p /data /home/app /var/lib /srv && mkdir -m 1777 /tmp && echo seed >/srv/seed && \
    printf 'root:x:0:0::/root:/bin/sh\napp:x:1001:1001::/home/app:/bin/sh\n' >/etc/passwd && \
    printf 'root:x:0:\napp:x:1001:\n' >/etc/group && chown -R 1001:1001 /data /srv
CMD ["true"]
END
  printf 'FROM localhost/base\nUSER 1001\nVOLUME /data /made\n' | build app
}

teardown_file() {
  stop_everything
}

setup() {
  cd "$BATS_TEST_TMPDIR"
}

teardown() {
  nothing_is_left
}

# running SCRIPT [CONTAINER_FIELDS] [POD_FIELDS] [IMAGE]
running() {
  pod web "{containers: [{name: app, image: '${4:-app}', command: [sh, -ec, $(jq -n --arg s "$1" '$s')], ${2:+$2, }tty: false}]${3:+, $3}}"
}

granted() {
  printf -- '---\napiVersion: rbac.authorization.k8s.io/v1\nkind: RoleBinding\nmetadata: {name: scc}\n'
  printf 'roleRef: {kind: ClusterRole, name: "system:openshift:scc:%s"}\nsubjects: [{kind: ServiceAccount, name: default}]\n' "$1"
}

@test "a container gets what CRI-O would give it" {
  running '
    [ $(id -u) -gt 50000 ]; [ $(id -g) = 0 ]; [ $(whoami) = $(id -u) ]
    grep -q "CapBnd:.0000000000000000" /proc/self/status; grep -q "NoNewPrivs:.1" /proc/self/status
    [ $(cat /proc/sys/net/ipv4/ip_unprivileged_port_start) = 1024 ]; [ $(ls /sys/class/net | grep -c eth) = 0 ]
    [ $(stat -c %u:%a /work) = 0:755 ]; [ $(stat -c %u /data) = 1001 ]; touch /made/file; echo bye >/dev/termination-log
    sleep 60' 'workingDir: /work' >pod.yaml
  run try --seconds 2 pod.yaml
  [ "$status" = 0 ]
  says "started: Pod web, container app, with an assigned UID under restricted-v2"
  never_says "trial-"
}

@test "a folder that only the image's user may write fails, and each cure that is named has been tried" {
  running 'touch /data/db' >pod.yaml
  run try pod.yaml
  [ "$status" = 1 ]
  says "[trial-failed]" "touch: /data/db: Permission denied" "Each cure below made it start" \
    "mount an emptyDir, or a claim if the data must last, on /data" "RUN chgrp -R 0 /data && chmod -R g=u /data" \
    "set runAsUser: 1001 and hostUsers: false"
}

@test "causes that hide behind each other are all cured, and no volume hides a file" {
  running 'mkdir -p /var/lib/app; touch /srv/new; nc -l -p 81 -w 1 2>&1 | grep bind && exit 1; true' 'ports: [{containerPort: 81}]' '' base >pod.yaml
  run try --format json pod.yaml
  [ "$status" = 1 ]
  output=$(sed -n '/^{/,$p' <<<"$output" | jq -r '.objects[].findings[] | select(.rule == "trial-failed").help[]')
  says 'ip_unprivileged_port_start to "81"' "RUN mkdir -p /var/lib/app && " "chmod g=u /var/lib/app /srv" "keep UID 0"
  [ "$(grep emptyDir <<<"$output" | grep -cv '^It was not enough')" = 0 ]
}

@test "an added NET_BIND_SERVICE opens no port, unless the program's file carries it" {
  local added='securityContext: {capabilities: {add: [NET_BIND_SERVICE]}}, ports: [{containerPort: 80}]'
  pod web "{containers: [{name: app, image: app, command: [httpd, -f], $added}]}" >pod.yaml
  run try --seconds 2 pod.yaml
  [ "$status" = 1 ]
  says "bind: Permission denied" "The cure below made it start" 'ip_unprivileged_port_start to "80"'

  mkdir bin && cp "$(command -v busybox)" bin/httpd && setcap cap_net_bind_service=ep bin/httpd
  tar --xattrs --xattrs-include='*' --owner=0 --group=0 -cf capable.tar bin
  podman import --quiet --change USER=1001 capable.tar localhost/capable
  pod web "{containers: [{name: app, image: capable, command: [/bin/httpd, -f], $added}]}" >pod.yaml
  run try --seconds 2 --strict pod.yaml
  [ "$status" = 0 ]
  pod web "{containers: [{name: app, image: capable, command: [/bin/httpd, -f, -p, '8080']}]}" >pod.yaml
  run try --seconds 2 pod.yaml
  says "[wont-start]" "[trial-failed]" "The cure below made it start" "add NET_BIND_SERVICE to the container's securityContext"
}

@test "without privilege escalation a file capability is lost behind a script, and setuid gains nothing" {
  mkdir -p bin opt && cp "$(command -v busybox)" bin/sh && cp bin/sh opt/httpd && cp bin/sh opt/grep
  setcap cap_net_bind_service=ep opt/httpd
  tar --xattrs --xattrs-include='*' --owner=0 --group=0 -cf capable.tar bin opt
  podman import --quiet --change USER=1001 capable.tar localhost/behind
  local added='capabilities: {drop: [ALL], add: [NET_BIND_SERVICE]}'
  running '/opt/httpd -p 80; true' "securityContext: {$added}" '' behind >pod.yaml
  run try pod.yaml
  [ "$status" = 1 ]
  says "bind: Permission denied"
  # With escalation the file has it, and no other program does.
  {
    running '/opt/httpd -p 80; /opt/grep -q "CapEff:.0000000000000000" /proc/self/status' \
      "securityContext: {$added, allowPrivilegeEscalation: true}" '' behind
    granted privileged
  } >pod.yaml
  run try pod.yaml
  says "started: Pod web"

  # Reading /secret takes root. busybox would give up what setuid gains, so this is the machine's own cat.
  mkdir -p root/bin && cp --parents $(ldd /bin/cat | grep -o '/[^ ]*') root && install -m 4755 /bin/cat root/bin/as-root
  install -m 600 /dev/null root/secret
  tar --owner=0 --group=0 -C root -cf setuid.tar .
  podman import --quiet --change USER=1001 setuid.tar localhost/setuid
  pod web '{containers: [{name: app, image: setuid, command: [/bin/as-root, /secret]}]}' >pod.yaml
  run try pod.yaml
  [ "$status" = 1 ]
  says "/secret: Permission denied"
  never_says "made it start"
}

@test "an assigned UID gets CRI-O's entries and home, unless it could write the files itself" {
  running '[ $HOME = /srv ]; [ $(id -gn) = 4242 ]; grep -q "^$(id -u):x:$(id -u):0:" /etc/passwd' \
    'workingDir: /srv, securityContext: {runAsGroup: 4242}' >pod.yaml
  printf 'FROM localhost/base\nRUN chmod g+w /etc/passwd /etc/group\n' | build open
  run try pod.yaml
  says "started: Pod web"
  running '[ $HOME = / ]; [ $(cat /etc/passwd /etc/group | wc -l) = 4 ]' 'workingDir: /srv, securityContext: {runAsGroup: 4242}' '' open >pod.yaml
  run try pod.yaml
  says "started: Pod web"
}

@test "a user namespace closes a missing VOLUME and a folder of a high GID, also for a cure" {
  local own='hostUsers: false, securityContext: {runAsUser: 1001}'
  running 'grep -q " 65536$" /proc/self/uid_map; touch /data/db /v/a; [ $(stat -c %u /made) = 65534 ]' \
    'volumeMounts: [{name: v, mountPath: /v}]' "$own, volumes: [{name: v, emptyDir: {}}]" >pod.yaml
  run try pod.yaml
  says "started: Pod web, container app, as UID 1001 under restricted-v3"
  never_says "did not give it"
  running 'touch /data/db /made/db' >pod.yaml
  run try pod.yaml
  says "It was not enough to keep UID 1001 in a user namespace"

  [ "$(id -u)" = 0 ] || skip "a podman without root has no ID above 65535"
  printf 'FROM localhost/base\nRUN chgrp 70000 /srv\n' | build high
  running 'touch /srv/new' '' "$own" high >pod.yaml
  run try pod.yaml
  [ "$status" = 1 ]
  says "touch: /srv/new: Permission denied"
}

@test "a read-only root leaves /dev/shm open, and closes a missing VOLUME" {
  local read_only='securityContext: {readOnlyRootFilesystem: true}'
  running 'touch /dev/shm/a; ! touch /made/a' "$read_only" >pod.yaml
  run try pod.yaml
  says "started: Pod web"
  running 'touch /dev/shm/a /made/v/a; ! touch /made/a' \
    "$read_only, volumeMounts: [{name: v, mountPath: /made/v}, {name: v, mountPath: /dev/shm}]" 'volumes: [{name: v, emptyDir: {}}]' >pod.yaml
  run try pod.yaml
  says "started: Pod web"
}

@test "a folder that a later layer does not list is open on plain Kubernetes, and closed under CRI-O" {
  mkdir -p bin data && cp "$(command -v busybox)" bin/sh && touch data/seed && chmod 775 data
  tar --owner=1001 --group=0 -cf one.tar bin data
  tar --owner=1001 --group=0 -cf two.tar data/seed
  sha256sum one.tar two.tar | jq -Rn '{os: "linux", architecture: "'"$(podman info --format '{{.Host.Arch}}')"'", config: {User: "1001"},
    rootfs: {type: "layers", diff_ids: [inputs | "sha256:" + .[:64]]}}' >config.json
  echo '[{"Config": "config.json", "Layers": ["one.tar", "two.tar"]}]' >manifest.json
  tar -cf image.tar manifest.json config.json one.tar two.tar
  running 'echo >/data/new' >pod.yaml
  run try --image app=docker-archive:image.tar pod.yaml
  [ "$status" = 1 ]
  says "[trial-failed]" "/data/new: Permission denied" "RUN chgrp -R 0 /data"
}

@test "no port of the node's network is opened by a sysctl" {
  { running 'httpd -p 80' '' 'hostNetwork: true' base && granted hostnetwork-v2; } >pod.yaml
  run try pod.yaml
  [ "$status" = 1 ]
  says "bind: Permission denied" "It was not enough to set" "keep UID 0" "No trial gave it: the node's namespaces"
}

@test "variables, ConfigMaps, Secrets and what an init container writes reach the container" {
  cat >pod.yaml <<'END'
apiVersion: v1
kind: ConfigMap
metadata: {name: settings}
data: {colour: green, app.conf: "one\ntwo\n"}
---
apiVersion: v1
kind: Secret
metadata: {name: keys}
data: {key: dHVsaXBz}
---
apiVersion: v1
kind: Pod
metadata: {name: web, labels: {tier: front}}
spec:
  volumes:
  - {name: shared, emptyDir: {}}
  - {name: settings, configMap: {name: settings}}
  - {name: keys, secret: {secretName: keys, defaultMode: 0400, items: [{key: key, path: a/b}]}}
  initContainers:
  - name: first
    image: app
    command: [sh, -c, "echo made >/shared/note"]
    volumeMounts: [{name: shared, mountPath: /shared}]
  containers:
  - name: app
    image: app
    securityContext: {readOnlyRootFilesystem: true}
    envFrom: [{prefix: MY_, configMapRef: {name: settings}}]
    env:
    - {name: KEY, valueFrom: {secretKeyRef: {name: keys, key: key}}}
    - {name: TIER, valueFrom: {fieldRef: {fieldPath: "metadata.labels['tier']"}}}
    - {name: BOTH, value: "$(MY_colour)\n$(TIER)"}
    volumeMounts:
    - {name: shared, mountPath: /srv}
    - {name: shared, mountPath: /data, subPath: own/folder}
    - {name: settings, mountPath: /etc/app.conf, subPath: app.conf}
    - {name: keys, mountPath: /keys}
    command:
    - sh
    - -exc
    - |
      [ "$(TIER) $KEY" = "front tulips" ]; [ "$BOTH" = "$(printf 'green\nfront')" ]
      [ $(cat /srv/note) = made ]; [ ! -e /srv/seed ]; touch /data/file; [ -e /srv/own/folder/file ]
      grep -q two /etc/app.conf; [ $(cat /keys/a/b) = tulips ]; [ $(stat -c %a /keys/a/b /srv | xargs | tr ' ' :) = 440:2777 ]
      touch /keys/new || touch /tmp/new || exit 0
      exit 1
END
  run try pod.yaml
  [ "$status" = 0 ]
  says "started: Pod web, container first" "started: Pod web, container app"
}

@test "a Secret of several lines reaches the container, also in a rebuilt image" {
  {
    printf 'apiVersion: v1\nkind: Secret\nmetadata: {name: db}\nstringData: {KEY: "one\\ntwo"}\n'
    running 'echo "$KEY" | grep -qx two; touch /data/db' 'envFrom: [{secretRef: {name: db}}]'
  } >pod.yaml
  run try pod.yaml
  [ "$status" = 1 ]
  says "Each cure below made it start" "help: or add this to the image's Containerfile"
  never_says "It was not enough"
}

@test "no format prints a Secret" {
  for format in text json sarif; do
    {
      printf 'apiVersion: v1\nkind: Secret\nmetadata: {name: db}\nstringData: {PASSWORD: tulips-in-may}\n'
      running 'echo "$PASSWORD $(printf $PASSWORD | base64)"; exit 3' 'envFrom: [{secretRef: {name: db}}]'
    } >pod.yaml
    run try --format $format pod.yaml
    says "[secret] [secret]"
    never_says tulips dHVsaXBz
  done
}

@test "a container that fails either way is inconclusive, and says what it lacked" {
  running 'echo no database; exit 3' 'envFrom: [{secretRef: {name: db}}]' >pod.yaml
  run try pod.yaml
  [ "$status" = 0 ]
  says "[trial-inconclusive]" "exits with code 3 without OpenShift's restrictions too" "no database" "a network, Secret db"
  run try --strict pod.yaml
  [ "$status" = 1 ]
}

@test "an init container that never ends meets the time limit, and one that fails is the only one to blame" {
  pod web '{initContainers: [{name: wait, image: app, command: [sleep, "600"]}], containers: [{name: app, image: app}]}' >pod.yaml
  run try --seconds 1 pod.yaml
  says "does not finish in time" "started: Pod web, container app"
  pod web '{initContainers: [{name: own, image: base, command: [chown, "7", /tmp]}], containers: [{name: app, image: app}]}' >pod.yaml
  run try pod.yaml
  [ "$status" = 1 ]
  says "Operation not permitted" "was not tried, since the init container own fails before it"
}

@test "a trial gives no host path and no privilege, whatever the SCC allows" {
  mkdir node && touch node/marker
  {
    running '[ ! -e /node/marker ]; touch /node/new; grep -q "CapEff:.00000000a80425fb" /proc/self/status; [ $$$$ = 1 ]' \
      'securityContext: {privileged: true}, volumeMounts: [{name: node, mountPath: /node}]' \
      "hostPID: true, volumes: [{name: node, hostPath: {path: '$PWD/node'}}]" base
    granted privileged
  } >pod.yaml
  run try pod.yaml
  says "started: Pod web" "did not give it: privileged mode, the node's files, the node's namespaces"
  [ ! -e node/new ]
}

@test "a subPath does not lead out of its volume" {
  mkdir node
  pod web "{volumes: [{name: v, emptyDir: {}}],
    initContainers: [{name: link, image: app, command: [ln, -s, '$PWD/node', /v/out], volumeMounts: [{name: v, mountPath: /v}]}],
    containers: [{name: a, image: app, volumeMounts: [{name: v, mountPath: /v, subPath: out/new}]},
      {name: b, image: app, volumeMounts: [{name: v, mountPath: /v, subPath: ../other}]}]}" >pod.yaml
  run try pod.yaml
  says "its subPath out/new leads through a link" "the path ../other leads out of its volume"
  [ ! -e node/new ]
}

@test "an image that the engine lacks is not pulled, and is said not to be tried" {
  running true '' '' "127.0.0.1:$REGISTRY_PORT/absent:1" >pod.yaml
  run try pod.yaml
  [ "$status" = 2 ]
  says "has no such image" "was not tried"
}

@test "Ctrl-C leaves nothing behind" {
  running 'sleep 600' >pod.yaml
  TMPDIR=$WORK/tmp clusterfit try --engine "${ENGINE:-podman}" --no-config --seconds 300 pod.yaml >log 2>&1 3>&- &
  for _ in $(seq 200); do
    if [ -n "$(podman ps --quiet)" ]; then break; fi
    sleep 0.3
  done
  kill -INT $!
  wait $! || status=$?
  [ "$status" = 130 ]
}

@test "an image is pulled and tried from a registry with a password, as zstd or in Docker's format" {
  needs docker-registry htpasswd
  htpasswd -Bbc "$WORK/htpasswd" dana tulips
  start_registry "$REGISTRY_PORT" "auth: {htpasswd: {realm: test, path: '$WORK/htpasswd'}}"
  running 'touch /data/db' '' '' "127.0.0.1:$REGISTRY_PORT/app:1" >pod.yaml
  run clusterfit check --pull pod.yaml
  says "[lookup-failed]" "wants a login"

  podman login --tls-verify=false --username dana --password tulips "127.0.0.1:$REGISTRY_PORT"
  printf 'FROM scratch\nCOPY --chown=1001:1001 busybox /data\nUSER 1001\nCMD ["/data"]\n' | build older --format docker
  run clusterfit image "$(push older "$REGISTRY_PORT" --format=v2s2)"
  says "(USER 1001) loses nothing"
  push app "$REGISTRY_PORT" --compression-format=zstd
  grep -rq 'tar+zstd' "$WORK/registry-$REGISTRY_PORT"
  run try --pull pod.yaml
  [ "$status" = 1 ]
  says "[image-files]" "touch: /data/db: Permission denied"
}

@test "what podman saves is read alike in each form, and an index leads to its image" {
  needs docker-registry
  podman save --quiet --format docker-archive --output docker.tar app
  podman save --quiet --format oci-archive --output oci.tar app
  podman save --quiet --format oci-dir --output folder app
  start_registry $((REGISTRY_PORT + 1))
  podman manifest create localhost/list containers-storage:localhost/app
  podman manifest push --quiet --all --rm --tls-verify=false localhost/list "docker://127.0.0.1:$((REGISTRY_PORT + 1))/list:1"
  clusterfit image --format json docker-archive:docker.tar oci-archive:oci.tar oci:folder \
    "127.0.0.1:$((REGISTRY_PORT + 1))/list:1" >answers.json
  jq -e '.images | length == 4 and all(.user == "1001" and .needsOwnUid and (.findings | length) == 2)' answers.json
}

@test "Docker's client gives the same answer, with podman's service as its engine" {
  needs docker
  start_server service "test -S '$WORK/docker.sock'" podman system service --time 0 "$DOCKER_HOST"
  mkdir -p "$DOCKER_CONFIG"
  echo '{"proxies": {"default": {"httpProxy": "http://dana:tulips@127.0.0.1:1", "ftpProxy": "tulips"}}}' >"$DOCKER_CONFIG/config.json"
  running '[ "$ftp_proxy" = own ]; [ -z "${FTP_PROXY+set}" ]; ! env | grep tulips' 'env: [{name: ftp_proxy, value: own}]' '' localhost/app >pod.yaml
  ENGINE=docker run try pod.yaml
  says "started: Pod web"
  running 'whoami; [ $(cat /proc/sys/net/ipv4/ip_unprivileged_port_start) = 1024 ] || exit 0; touch /v/a /data/db' \
    'volumeMounts: [{name: v, mountPath: /v, subPath: own}]' 'volumes: [{name: v, emptyDir: {}}]' localhost/app >pod.yaml
  ENGINE=docker run try pod.yaml
  [ "$status" = 1 ]
  says "touch: /data/db: Permission denied" "Each cure below made it start" "mount an emptyDir" "RUN chgrp -R 0 /data"
}
