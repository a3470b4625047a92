#!/usr/bin/env bats
# why on either control plane, for pods that run and fail, and for namespaces that will not go.

load servers
load control-plane
load openshift
load helpers
load live

setup_file() {
  start_live
  kubectl apply -f - <<YAML
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: kites.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Kite, plural: kites}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]
YAML
  eventually kubectl get kites
}

teardown_file() {
  stop_live
}

# kite NAMESPACE [FINALIZER]
kite() {
  printf 'apiVersion: example.com/v1\nkind: Kite\nmetadata: {name: red, finalizers: [%s]}\n' "${2:-}" | kubectl -n "$1" create -f -
}

# dead_webhook NAME SERVICE OPERATION GROUP RESOURCE
dead_webhook() {
  kubectl create -f - <<YAML
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: $1}
webhooks:
  - name: $1.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig: {service: {namespace: default, name: $2}}
    rules: [{apiGroups: ["$4"], apiVersions: [v1], operations: [$3], resources: [$5]}]
YAML
}

# is_gone NAMESPACE: its controller waits longer after each failure, unless the namespace changes.
is_gone() {
  kubectl annotate --overwrite namespace "$1" "looked=$RANDOM" || true
  refuses NotFound kubectl get namespace "$1"
}

@test "a forbidden request and a role that gives too much get their grants, after which the log is old" {
  project reading agent
  app Deployment reading agent | kubectl apply -f -
  kubectl -n reading create role maker --verb create --resource roles
  kubectl -n reading create rolebinding maker --role maker --serviceaccount reading:agent
  agent() { kubectl --as system:serviceaccount:reading:agent -n reading "$@"; }
  eventually refuses 'not currently held' agent create role db --verb get,create --resource services
  supply reading agent "$RUNNING" "$(refuses forbidden agent get configmaps | jq -Rc '{level: "error", error: .}'
    refuses 'not currently held' agent create role db --verb get,create --resource services)"

  as dana finds missing-permission 'list on configmaps in namespace reading, create and get on services' -n reading
  as dana paste_cure
  eventually agent get configmaps
  agent create role db --verb get,create --resource services
  refuses forbidden agent get secrets
  as dana clusterfit why -n reading
  clusterfit why -n reading
}

@test "a read-only root gets an emptyDir, a key its mode, and a slow claim its policy" {
  project files stash keys rows
  app Deployment files stash '' 'securityContext: {readOnlyRootFilesystem: true},' | kubectl apply -f -
  supply files stash "$RUNNING" 'open /var/lib/stash/a.db: read-only file system'
  as dana finds read-only-root /var/lib/stash/a.db -n files
  as dana paste_cure
  pod_of files stash 'any(.spec.containers[0].volumeMounts[]; .mountPath == "/var/lib/stash")'

  app Deployment files keys 'volumes: [{name: run, configMap: {name: run}}],' 'volumeMounts: [{name: run, mountPath: /scripts}],' |
    kubectl apply -f -
  supply files keys "$CRASHING" 'exec /scripts/start: permission denied'
  as dana finds volume-access 'whose mode 0644' -n files deploy/keys
  as dana paste_cure
  pod_of files keys '.spec.volumes[0].configMap.defaultMode == 493'

  app Deployment files rows 'securityContext: {seLinuxChangePolicy: Recursive}, volumes: [{name: a, persistentVolumeClaim: {claimName: a}}],' |
    kubectl apply -f -
  supply files rows '{"waiting": {"reason": "CreateContainerError", "message": "context deadline exceeded"}}'
  finds slow-volume 'SELinux label' -n files deploy/rows
  paste_cure
  pod_of files rows '.spec.securityContext.seLinuxChangePolicy == null'
}

@test "a StatefulSet's claim templates are cured by a grant, or by a new StatefulSet" {
  for cure in permission blockOwnerDeletion; do
    project "${cure,,}" db
    kite "${cure,,}"
    { app StatefulSet "${cure,,}" db && cat <<YAML; } | kubectl apply -f -
  volumeClaimTemplates:
    - metadata:
        name: data
        ownerReferences:
          - {apiVersion: example.com/v1, kind: Kite, name: red, blockOwnerDeletion: true, uid: $(kubectl -n "${cure,,}" get kite red -o jsonpath='{.metadata.uid}')}
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
YAML
    eventually finds owner-reference volumeClaimTemplates -n "${cure,,}"
    paste_cure "$cure"
    pod_of "${cure,,}" db
  done
}

@test "a StatefulSet's broken pod is deleted, so that its new template comes" {
  project rolling db
  app StatefulSet rolling db | kubectl apply -f -
  supply rolling db "$CRASHING" 'bad flag'
  kubectl -n rolling set image statefulset/db db=db:2
  eventually as dana finds blocked-rollout db-0 -n rolling
  as dana paste_cure
  # No kubelet confirms that the old pod has stopped.
  kubectl -n rolling delete pod db-0 --force --ignore-not-found
  pod_of rolling db '.spec.containers[0].image == "db:2"'
}

@test "a Job, a ReplicaSet and a Pod each get what the server lets change" {
  project kinds job set
  for kind in Job:job ReplicaSet:set; do
    app "${kind%:*}" kinds "${kind#*:}" '' 'securityContext: {readOnlyRootFilesystem: true},' | kubectl apply -f -
    supply kinds "${kind#*:}" "$CRASHING" 'touch: /tmp/a: Read-only file system'
    as dana finds read-only-root "${kind%:*}" -n kinds "${kind/://}"
    as dana paste_cure
    kubectl -n kinds delete pods --force --field-selector spec.nodeName=node
    pod_of kinds "${kind#*:}" 'any(.spec.containers[0].volumeMounts[]; .mountPath == "/tmp")'
  done
  kubectl --as dana -n kinds run bare --image bare -l app=bare --override-type strategic \
    --overrides '{"spec": {"containers": [{"name": "bare", "securityContext": {"readOnlyRootFilesystem": true}}]}}'
  supply kinds bare "$RUNNING" 'touch: /tmp/a: Read-only file system'
  finds read-only-root 'Pod bare' -n kinds pod/bare
  jq -e 'all(.cures[]; .commands == [])' "$WORK/found.json"
}

@test "a webhook whose Service is gone is named, and goes before the finalizer that it guards" {
  project flying
  kite flying example.com/land
  dead_webhook kites gone UPDATE example.com kites
  kubectl delete namespace flying --wait=false
  eventually holds '.status.conditions != null' namespace flying
  finds stuck-deleting 'the webhook kites.example.com of ValidatingWebhookConfiguration kites calls' namespace/flying
  grep -q 'NamespaceFinalizersRemaining: .*example.com/land' "$WORK/found.json"
  paste_cure 'remove the finalizer'
  eventually is_gone flying
}

@test "a webhook with no pod stays, and passes over the namespace that it holds" {
  project mapped
  kubectl -n mapped create configmap a
  # The API server dials no address for a headless Service.
  kubectl -n default create service clusterip maps --clusterip None --tcp 443
  dead_webhook maps maps DELETE '' configmaps
  kubectl delete namespace mapped --wait=false
  eventually finds stuck-deleting 'default/maps, which has no ready pod' namespace/mapped
  grep -q 'NamespaceDeletionContentFailure: .*failed calling webhook' "$WORK/found.json"
  paste_cure
  eventually is_gone mapped
  kubectl delete validatingwebhookconfiguration maps
}

@test "an APIService whose Service is gone is named, though it makes discovery stale" {
  project stranded
  kubectl create -f - <<YAML
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata: {name: v1.catalog.example.com}
spec: {group: catalog.example.com, version: v1, groupPriorityMinimum: 1000, versionPriority: 10, service: {namespace: gone, name: catalog}}
YAML
  eventually holds '.status.conditions[0].status == "False"' apiservice v1.catalog.example.com
  kubectl delete namespace stranded --wait=false
  eventually holds '.status.conditions != null' namespace stranded
  finds stuck-deleting 'the APIService v1.catalog.example.com does not answer' namespace/stranded
  grep -q 'NamespaceDeletionDiscoveryFailure: Discovery failed' "$WORK/found.json"
  paste_cure
  eventually is_gone stranded
}

@test "the audit log shows that the command has only read" {
  has_only_read
}
