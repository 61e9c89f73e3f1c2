apiVersion: example.org/v1
kind: Mirror
metadata:
  name: copy
  namespace: default
spec:
  source: originals
