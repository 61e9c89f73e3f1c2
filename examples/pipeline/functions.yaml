# For `crossplane render`, with both functions running on this machine.
apiVersion: pkg.crossplane.io/v1
kind: Function
metadata:
  name: function-stowage
  annotations:
    render.crossplane.io/runtime: Development
    render.crossplane.io/runtime-development-target: 127.0.0.1:9443
spec:
  package: registry.example.com/function-stowage:v0.1.0
---
apiVersion: pkg.crossplane.io/v1
kind: Function
metadata:
  name: function-patch-and-transform
  annotations:
    render.crossplane.io/runtime: Development
    render.crossplane.io/runtime-development-target: 127.0.0.1:9444
spec:
  package: registry.example.com/function-patch-and-transform:v0.11.3
