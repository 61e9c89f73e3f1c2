apiVersion: meta.pkg.crossplane.io/v1
kind: Configuration
metadata:
  name: configuration-stowage
  annotations:
    meta.crossplane.io/license: Apache-2.0
    meta.crossplane.io/description: The ObjectStore and SQLDatabase composites. They need provider-stowage, and a Function named function-stowage.
spec:
  crossplane:
    version: ">=v2.0.0-0"
