# A database for one pull request. Nothing is kept once it is deleted. In CI:
#   sed "s/NUMBER/$PR/g" pull-request.yaml | kubectl apply -f -     # when the pull request is opened
#   sed "s/NUMBER/$PR/g" pull-request.yaml | kubectl delete -f -    # when it is closed
# pull-request-cleanup.yaml deletes those that CI has missed.
# On Cloud SQL, give each Database and User an instanceRef in place of the providerConfigRef.
apiVersion: sql.stowage.m.crossplane.io/v1beta1
kind: Database
metadata:
  name: wiki-pr-NUMBER
  labels: {pull-request: "NUMBER"}
spec:
  keepDeleted: 0s
  providerConfigRef: {kind: ClusterProviderConfig, name: postgres}
---
apiVersion: sql.stowage.m.crossplane.io/v1beta1
kind: User
metadata:
  name: wiki-pr-NUMBER
  labels: {pull-request: "NUMBER"}
spec:
  forProvider:
    access:
      - {database: wiki-pr-NUMBER, level: Owner}
  providerConfigRef: {kind: ClusterProviderConfig, name: postgres}
  writeConnectionSecretToRef:
    name: wiki-pr-NUMBER
