- type: Exchange
  request: |
    !KubernetesGetResource {"api_version":"v1","kind":"Namespace","name":"shop","namespace":null,"disable_cache":false,"field_masks":null}
  response:
    type: Success
    payload: |
      {"apiVersion":"v1","kind":"Namespace","metadata":{"name":"shop","annotations":{"openshift.io/sa.scc.uid-range":"1000750000/10000","openshift.io/sa.scc.supplemental-groups":"1000750000/10000","openshift.io/sa.scc.mcs":"s0:c27,c24"}}}
- type: Exchange
  request: |
    !KubernetesCanI {"request":{"groups":["system:authenticated","system:serviceaccounts","system:serviceaccounts:shop"],"resource_attributes":{"group":"security.openshift.io","name":"anyuid","namespace":"shop","resource":"securitycontextconstraints","subresource":null,"verb":"use","version":null},"user":"system:serviceaccount:shop:web"},"disable_cache":true}
  response:
    type: Success
    payload: |
      {"allowed":false}
- type: Exchange
  request: |
    !KubernetesCanI {"request":{"groups":["system:authenticated","system:serviceaccounts","system:serviceaccounts:shop"],"resource_attributes":{"group":"security.openshift.io","name":"nonroot-v2","namespace":"shop","resource":"securitycontextconstraints","subresource":null,"verb":"use","version":null},"user":"system:serviceaccount:shop:web"},"disable_cache":true}
  response:
    type: Success
    payload: |
      {"allowed":false}
- type: Exchange
  request: |
    !KubernetesCanI {"request":{"groups":["system:authenticated","system:serviceaccounts","system:serviceaccounts:shop"],"resource_attributes":{"group":"security.openshift.io","name":"nonroot","namespace":"shop","resource":"securitycontextconstraints","subresource":null,"verb":"use","version":null},"user":"system:serviceaccount:shop:web"},"disable_cache":true}
  response:
    type: Success
    payload: |
      {"allowed":false}
- type: Exchange
  request: |
    !KubernetesCanI {"request":{"groups":["system:authenticated","system:serviceaccounts","system:serviceaccounts:shop"],"resource_attributes":{"group":"security.openshift.io","name":"hostmount-anyuid","namespace":"shop","resource":"securitycontextconstraints","subresource":null,"verb":"use","version":null},"user":"system:serviceaccount:shop:web"},"disable_cache":true}
  response:
    type: Success
    payload: |
      {"allowed":false}
- type: Exchange
  request: |
    !KubernetesCanI {"request":{"groups":["system:authenticated","system:serviceaccounts","system:serviceaccounts:shop"],"resource_attributes":{"group":"security.openshift.io","name":"hostmount-anyuid-v2","namespace":"shop","resource":"securitycontextconstraints","subresource":null,"verb":"use","version":null},"user":"system:serviceaccount:shop:web"},"disable_cache":true}
  response:
    type: Success
    payload: |
      {"allowed":false}
- type: Exchange
  request: |
    !KubernetesCanI {"request":{"groups":["system:authenticated","system:serviceaccounts","system:serviceaccounts:shop"],"resource_attributes":{"group":"security.openshift.io","name":"privileged","namespace":"shop","resource":"securitycontextconstraints","subresource":null,"verb":"use","version":null},"user":"system:serviceaccount:shop:web"},"disable_cache":true}
  response:
    type: Success
    payload: |
      {"allowed":false}
