- type: Exchange
  request: |
    !KubernetesGetResource {"api_version":"apiextensions.k8s.io/v1","kind":"CustomResourceDefinition","name":"configconnectors.core.example.com","namespace":null,"disable_cache":false,"field_masks":["spec.group","spec.names","spec.scope","spec.versions.name","spec.versions.served"]}
  response:
    type: Success
    payload: |
      {"apiVersion":"apiextensions.k8s.io/v1","kind":"CustomResourceDefinition","metadata":{"name":"configconnectors.core.example.com"},"spec":{"group":"core.example.com","scope":"Cluster","names":{"kind":"ConfigConnector","plural":"configconnectors"},"versions":[{"name":"v1beta1","served":true,"storage":true,"schema":{"openAPIV3Schema":{"type":"object"}}}]}}
- type: Exchange
  request: |
    !KubernetesCanI {"request":{"groups":["system:authenticated","system:serviceaccounts","system:serviceaccounts:connector"],"resource_attributes":{"group":"core.example.com","name":"main","namespace":null,"resource":"configconnectors","subresource":"finalizers","verb":"update","version":null},"user":"system:serviceaccount:connector:operator"},"disable_cache":true}
  response:
    type: Success
    payload: |
      {"allowed":false}
- type: Exchange
  request: |
    !KubernetesCanI {"request":{"groups":["system:authenticated","system:serviceaccounts","system:serviceaccounts:connector"],"resource_attributes":{"group":"*","name":"*","namespace":null,"resource":"*","subresource":"finalizers","verb":"update","version":null},"user":"system:serviceaccount:connector:operator"},"disable_cache":true}
  response:
    type: Success
    payload: |
      {"allowed":false}
