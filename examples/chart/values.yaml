image: registry.example.com/web:1.0

podSecurityContext:
  runAsNonRoot: true
  runAsUser: 65534
