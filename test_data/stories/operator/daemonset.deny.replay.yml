- type: Exchange
  request: |
    !KubernetesGetResource {"api_version":"v1","kind":"Namespace","name":"connector","namespace":null,"disable_cache":false,"field_masks":null}
  response:
    type: Success
    payload: |
      {"apiVersion":"v1","kind":"Namespace","metadata":{"name":"connector","annotations":{"openshift.io/sa.scc.uid-range":"1000750000/10000","openshift.io/sa.scc.supplemental-groups":"1000750000/10000","openshift.io/sa.scc.mcs":"s0:c27,c24"}}}
- type: Exchange
  request: |
    !KubernetesCanI {"request":{"groups":["system:authenticated","system:serviceaccounts","system:serviceaccounts:connector"],"resource_attributes":{"group":"security.openshift.io","name":"privileged","namespace":"connector","resource":"securitycontextconstraints","subresource":null,"verb":"use","version":null},"user":"system:serviceaccount:connector:recorder"},"disable_cache":true}
  response:
    type: Success
    payload: |
      {"allowed":false}
- type: Exchange
  request: |
    !KubernetesCanI {"request":{"groups":["system:authenticated","system:serviceaccounts","system:serviceaccounts:connector"],"resource_attributes":{"group":"security.openshift.io","name":"hostnetwork-v2","namespace":"connector","resource":"securitycontextconstraints","subresource":null,"verb":"use","version":null},"user":"system:serviceaccount:connector:recorder"},"disable_cache":false}
  response:
    type: Success
    payload: |
      {"allowed":false}
- type: Exchange
  request: |
    !KubernetesCanI {"request":{"groups":["system:authenticated","system:serviceaccounts","system:serviceaccounts:connector"],"resource_attributes":{"group":"security.openshift.io","name":"hostnetwork","namespace":"connector","resource":"securitycontextconstraints","subresource":null,"verb":"use","version":null},"user":"system:serviceaccount:connector:recorder"},"disable_cache":false}
  response:
    type: Success
    payload: |
      {"allowed":false}
- type: Exchange
  request: |
    !KubernetesCanI {"request":{"groups":["system:authenticated","system:serviceaccounts","system:serviceaccounts:connector"],"resource_attributes":{"group":"security.openshift.io","name":"hostaccess","namespace":"connector","resource":"securitycontextconstraints","subresource":null,"verb":"use","version":null},"user":"system:serviceaccount:connector:recorder"},"disable_cache":false}
  response:
    type: Success
    payload: |
      {"allowed":false}
- type: Exchange
  request: |
    !KubernetesCanI {"request":{"groups":["system:authenticated","system:serviceaccounts","system:serviceaccounts:connector"],"resource_attributes":{"group":"security.openshift.io","name":"anyuid","namespace":"connector","resource":"securitycontextconstraints","subresource":null,"verb":"use","version":null},"user":"system:serviceaccount:connector:recorder"},"disable_cache":false}
  response:
    type: Success
    payload: |
      {"allowed":false}
- type: Exchange
  request: |
    !KubernetesCanI {"request":{"groups":["system:authenticated","system:serviceaccounts","system:serviceaccounts:connector"],"resource_attributes":{"group":"security.openshift.io","name":"nonroot-v2","namespace":"connector","resource":"securitycontextconstraints","subresource":null,"verb":"use","version":null},"user":"system:serviceaccount:connector:recorder"},"disable_cache":false}
  response:
    type: Success
    payload: |
      {"allowed":false}
- type: Exchange
  request: |
    !KubernetesCanI {"request":{"groups":["system:authenticated","system:serviceaccounts","system:serviceaccounts:connector"],"resource_attributes":{"group":"security.openshift.io","name":"nonroot","namespace":"connector","resource":"securitycontextconstraints","subresource":null,"verb":"use","version":null},"user":"system:serviceaccount:connector:recorder"},"disable_cache":false}
  response:
    type: Success
    payload: |
      {"allowed":false}
- type: Exchange
  request: |
    !KubernetesCanI {"request":{"groups":["system:authenticated","system:serviceaccounts","system:serviceaccounts:connector"],"resource_attributes":{"group":"security.openshift.io","name":"hostmount-anyuid","namespace":"connector","resource":"securitycontextconstraints","subresource":null,"verb":"use","version":null},"user":"system:serviceaccount:connector:recorder"},"disable_cache":false}
  response:
    type: Success
    payload: |
      {"allowed":false}
- type: Exchange
  request: |
    !KubernetesCanI {"request":{"groups":["system:authenticated","system:serviceaccounts","system:serviceaccounts:connector"],"resource_attributes":{"group":"security.openshift.io","name":"hostmount-anyuid-v2","namespace":"connector","resource":"securitycontextconstraints","subresource":null,"verb":"use","version":null},"user":"system:serviceaccount:connector:recorder"},"disable_cache":false}
  response:
    type: Success
    payload: |
      {"allowed":false}
