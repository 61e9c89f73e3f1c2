apiVersion: v1
kind: Secret
metadata:
  name: garage
  namespace: crossplane-system
data:
  # Garage's admin token, in base64.
  credentials: dG9rZW4=
