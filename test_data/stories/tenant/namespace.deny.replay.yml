- type: Exchange
  request: |
    !KubernetesGetResource {"api_version":"apiextensions.k8s.io/v1","kind":"CustomResourceDefinition","name":"tenants.capsule.clastix.io","namespace":null,"disable_cache":false,"field_masks":["spec.group","spec.names","spec.scope","spec.versions.name","spec.versions.served"]}
  response:
    type: Success
    payload: |
      {"apiVersion":"apiextensions.k8s.io/v1","kind":"CustomResourceDefinition","metadata":{"name":"tenants.capsule.clastix.io"},"spec":{"group":"capsule.clastix.io","scope":"Cluster","names":{"kind":"Tenant","plural":"tenants"},"versions":[{"name":"v1beta2","served":true,"storage":true,"schema":{"openAPIV3Schema":{"type":"object"}}}]}}
- type: Exchange
  request: |
    !KubernetesCanI {"request":{"groups":["system:authenticated"],"resource_attributes":{"group":"capsule.clastix.io","name":"solar","namespace":null,"resource":"tenants","subresource":"finalizers","verb":"update","version":null},"user":"alice"},"disable_cache":true}
  response:
    type: Success
    payload: |
      {"allowed":false}
- type: Exchange
  request: |
    !KubernetesCanI {"request":{"groups":["system:authenticated"],"resource_attributes":{"group":"*","name":"*","namespace":null,"resource":"*","subresource":"finalizers","verb":"update","version":null},"user":"alice"},"disable_cache":true}
  response:
    type: Success
    payload: |
      {"allowed":false}
