- type: Exchange
  request: |
    !KubernetesGetResource {"api_version":"security.openshift.io/v1","kind":"SecurityContextConstraints","name":"restricted-v2","namespace":null,"disable_cache":false,"field_masks":null}
  response:
    type: Error
    message: |
      Callback evaluation failure: Cannot find security.openshift.io/v1/SecurityContextConstraints named 'restricted-v2'
- type: Exchange
  request: |
    !KubernetesListResourceAll {"api_version":"security.openshift.io/v1","kind":"SecurityContextConstraints","label_selector":null,"field_selector":null,"field_masks":null}
  response:
    type: Success
    payload: |
      {"apiVersion":"security.openshift.io/v1","kind":"SecurityContextConstraintsList","metadata":{},"items":[{"apiVersion":"security.openshift.io/v1","kind":"SecurityContextConstraints","metadata":{"name":"pipeline"},"priority":10,"runAsUser":{"type":"MustRunAs","uid":1000},"seLinuxContext":{"type":"MustRunAs"},"fsGroup":{"type":"MustRunAs"},"volumes":["configMap","downwardAPI","emptyDir","persistentVolumeClaim","projected","secret"],"users":["system:serviceaccount:operators:manager"]}]}
- type: Exchange
  request: |
    !KubernetesGetResource {"api_version":"v1","kind":"Namespace","name":"operators","namespace":null,"disable_cache":false,"field_masks":null}
  response:
    type: Success
    payload: |
      {"apiVersion":"v1","kind":"Namespace","metadata":{"name":"operators","annotations":{"openshift.io/sa.scc.uid-range":"1000750000/10000","openshift.io/sa.scc.supplemental-groups":"1000750000/10000","openshift.io/sa.scc.mcs":"s0:c27,c24"}}}
- type: Exchange
  request: |
    !KubernetesCanI {"request":{"groups":["system:authenticated","system:serviceaccounts","system:serviceaccounts:operators"],"resource_attributes":{"group":"security.openshift.io","name":"anyuid","namespace":"operators","resource":"securitycontextconstraints","subresource":null,"verb":"use","version":null},"user":"system:serviceaccount:operators:manager"},"disable_cache":false}
  response:
    type: Success
    payload: |
      {"allowed":true}
