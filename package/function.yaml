apiVersion: meta.pkg.crossplane.io/v1
kind: Function
metadata:
  name: function-stowage
  annotations:
    meta.crossplane.io/license: Apache-2.0
    meta.crossplane.io/description: Renders the Stowage composites, guards any pipeline's plan, and looks up what exists.
spec:
  crossplane:
    version: ">=v2.0.0-0"
  capabilities: [composition]
