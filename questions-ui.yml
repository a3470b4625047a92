questions:
  - variable: platform
    label: Platform
    group: General
    type: enum
    options: [kubernetes, openshift]
    default: kubernetes
    description: "On kubernetes the policy enforces. On openshift the cluster enforces, and the policy predicts its verdict."
  - variable: openshiftVersion
    label: OpenShift release
    group: General
    type: enum
    options: ["4.16", "4.17", "4.18", "4.19", "4.20", "4.21", "4.22", "4.23", "5.0"]
    default: "4.21"
    description: "The release whose built-in SCCs, safe sysctls and admission rules the policy follows."
  - variable: phase
    label: Phase
    group: General
    type: enum
    options: [mutating, validating]
    default: mutating
    description: "This must match the kind of webhook. A validating policy never returns a patch."
  - variable: exempt.namespaces
    label: Exempt namespaces
    group: General
    type: array[
    default: [kube-system]
    description: "Nothing in these namespaces is judged. A trailing * matches a prefix."
  - variable: exempt.users
    label: Exempt users
    group: General
    type: array[
    default: []
    description: "Their requests are not judged. This never covers the Pods that Kubernetes' own controllers send."
  - variable: exempt.groups
    label: Exempt groups
    group: General
    type: array[
    default: []
    description: "Their requests are not judged. This never covers the Pods that Kubernetes' own controllers send."
  - variable: pods.action
    label: Action
    group: Pods
    type: enum
    options: [ignore, warn, deny, repair]
    default: warn
    description: "What to do with a pod or a pod template that no usable profile admits."
  - variable: pods.repairs
    label: Repairs
    group: Pods
    type: array[
    default: [drop-ids]
    description: "What the action repair may change. drop-ids and user-namespace are tried in your order, and low-ports besides them."
  - variable: pods.profiles
    label: Profiles
    group: Pods
    type: array[
    description: "List defaults, cluster, or the names of built-in SCCs. Pasted SCCs and ID profiles need the YAML editor."
  - variable: pods.usableByAll
    label: Usable by all
    group: Pods
    type: array[
    description: "These profiles need no RBAC. By default they are restricted-v2 and restricted-v3 on kubernetes."
  - variable: pods.defaultRange
    label: Default range
    group: Pods
    type: string
    description: "The range of a namespace that has none of its own, such as 1000700000/10000."
  - variable: pods.images.lookup
    label: Look up images
    group: Pods
    type: boolean
    default: false
    description: "Ask the registry for an image's user where that can change the answer."
  - variable: pods.images.needOwnUid
    label: Images that need their own UID
    group: Pods
    type: array[
    default: []
    description: "A repair never drops the UID of an image that matches one of these patterns."
  - variable: owners.action
    label: Action
    group: Owners
    type: enum
    options: [ignore, warn, deny, repair]
    default: warn
    description: "What to do with an owner reference that its sender may not set."
  - variable: namespaces.pool
    label: Pool of ranges
    group: Namespaces
    type: string
    description: "Give each namespace a block from this pool, such as 1000000000-1999999999/10000."
