# These need Crossplane and all three packages.
apiVersion: platform.stowage.crossplane.io/v1beta1
kind: ObjectStore
metadata:
  name: uploads
spec:
  size: 1Gi
  readOnlySecretName: uploads-read
---
apiVersion: platform.stowage.crossplane.io/v1beta1
kind: SQLDatabase
metadata:
  name: billing
spec:
  region: europe-west1
