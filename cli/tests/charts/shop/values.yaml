image: registry.example.com/shop:1.0

podSecurityContext:
  runAsNonRoot: true
  runAsUser: 1001

securityContext:
  readOnlyRootFilesystem: true
