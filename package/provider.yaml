apiVersion: meta.pkg.crossplane.io/v1
kind: Provider
metadata:
  name: provider-stowage
  annotations:
    meta.crossplane.io/license: Apache-2.0
    meta.crossplane.io/description: Garage buckets and Cloud SQL instances as managed resources.
spec:
  crossplane:
    version: ">=v2.0.0-0"
  capabilities: [safe-start]
