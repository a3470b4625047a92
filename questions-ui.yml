questions:
  - variable: platform
    label: Platform
    group: General
    type: enum
    options: [kubernetes, openshift]
    default: kubernetes
    description: "kubernetes: the policy enforces. openshift: the cluster enforces, and the policy predicts."
  - variable: phase
    label: Phase
    group: General
    type: enum
    options: [mutating, validating]
    default: mutating
    description: "Must match the kind of webhook. A validating policy never returns a patch."
  - variable: exempt.namespaces
    label: Exempt namespaces
    group: General
    type: array[
    default: [kube-system]
    description: "A trailing * matches a prefix."
  - variable: exempt.users
    label: Exempt users
    group: General
    type: array[
    default: []
    description: "Never covers the Pods that Kubernetes' own controllers send."
  - variable: exempt.groups
    label: Exempt groups
    group: General
    type: array[
    default: []
    description: "Never covers the Pods that Kubernetes' own controllers send."
  - variable: pods.action
    label: Action
    group: Pods
    type: enum
    options: [ignore, warn, deny, repair]
    default: warn
    description: "What a pod or pod template that no usable profile admits gives."
  - variable: pods.profiles
    label: Profiles
    group: Pods
    type: array[
    description: "defaults, cluster, or names of built-in SCCs. Pasted SCCs and ID profiles need the YAML editor."
  - variable: pods.usableByAll
    label: Usable by all
    group: Pods
    type: array[
    description: "Profiles that need no RBAC. Unset, they are restricted-v2 and restricted-v3 on kubernetes."
  - variable: pods.defaultRange
    label: Default range
    group: Pods
    type: string
    description: "For a namespace with no range of its own, such as 1000700000/10000."
  - variable: pods.images.lookup
    label: Look up images
    group: Pods
    type: boolean
    default: false
    description: "Ask the registry for an image's user where that can change the answer."
  - variable: owners.action
    label: Action
    group: Owners
    type: enum
    options: [ignore, warn, deny, repair]
    default: warn
    description: "What an owner reference that lacks permission gives."
  - variable: namespaces.pool
    label: Pool of ranges
    group: Namespaces
    type: string
    description: "Give each namespace a block from this pool, such as 1000000000-1999999999/10000."
