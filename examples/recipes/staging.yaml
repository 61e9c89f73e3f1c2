# Staging, refreshed each week from the database of ../postgres.yaml. The job can only read production.
# Staging gets production's data as it is, so whoever can read staging can read that.
# On Cloud SQL, give each Database and User an instanceRef in place of the providerConfigRef.
apiVersion: sql.stowage.m.crossplane.io/v1beta1
kind: Database
metadata:
  name: wiki-staging
spec:
  providerConfigRef: {kind: ClusterProviderConfig, name: postgres}
---
apiVersion: sql.stowage.m.crossplane.io/v1beta1
kind: User
metadata:
  name: wiki-staging
spec:
  forProvider:
    access:
      - {database: wiki-staging, level: Owner}
  providerConfigRef: {kind: ClusterProviderConfig, name: postgres}
  writeConnectionSecretToRef:
    name: wiki-staging
---
apiVersion: sql.stowage.m.crossplane.io/v1beta1
kind: User
metadata:
  name: wiki-refresh
spec:
  forProvider:
    access:
      - {database: wiki, level: ReadOnly}
  providerConfigRef: {kind: ClusterProviderConfig, name: postgres}
  writeConnectionSecretToRef:
    name: wiki-refresh
---
apiVersion: batch/v1
kind: CronJob
metadata:
  name: wiki-refresh
spec:
  schedule: "0 4 * * 1"
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      template:
        spec:
          restartPolicy: Never
          volumes:
            - {name: work, emptyDir: {}}
          initContainers:
            - name: dump
              image: postgres:17
              envFrom:
                - {secretRef: {name: wiki-refresh}}
              workingDir: /work
              volumeMounts:
                - {name: work, mountPath: /work}
              command: [sh, -euc]
              args:
                - |
                  pg_dump --format=custom --file=wiki.dump --dbname="$uri"
          containers:
            - name: restore
              image: postgres:17
              envFrom:
                - {secretRef: {name: wiki-staging}}
              workingDir: /work
              volumeMounts:
                - {name: work, mountPath: /work}
              command: [sh, -euc]
              args:
                - |
                  pg_restore --no-owner --no-privileges --no-comments --single-transaction --clean --if-exists --dbname="$uri" wiki.dump
