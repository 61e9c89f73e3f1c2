# An app that is restarted when a rotation changes its Secrets, by Reloader (github.com/stakater/Reloader).
# A pod reads `envFrom` only when it starts. The old key and password work through the rotation's overlap.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: wiki
  annotations:
    secret.reloader.stakater.com/reload: wiki,gallery-s3
spec:
  selector:
    matchLabels: {app: wiki}
  template:
    metadata:
      labels: {app: wiki}
    spec:
      containers:
        - name: wiki
          image: registry.example.com/wiki
          envFrom:
            - {secretRef: {name: wiki}, prefix: DB_}
            - {secretRef: {name: gallery-s3}}
