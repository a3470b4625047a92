apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}.web
  namespace: {{ .Release.Namespace }}
spec:
  template:
    spec:
      securityContext:
        runAsUser: {{ .Values.uid }}
        runAsNonRoot: true
        fsGroup: 1001
      containers:
      - name: web
        image: registry.example.com/web:1.0
