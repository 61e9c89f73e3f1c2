# Restores the newest dump of database-dump.yaml into a new database, and checks that it has a row. Set CHECK first.
# On Cloud SQL, give each Database and User an instanceRef in place of the providerConfigRef.
apiVersion: sql.stowage.m.crossplane.io/v1beta1
kind: Database
metadata:
  name: wiki-restored
spec:
  providerConfigRef: {kind: ClusterProviderConfig, name: postgres}
---
apiVersion: sql.stowage.m.crossplane.io/v1beta1
kind: User
metadata:
  name: wiki-restored
spec:
  forProvider:
    access:
      - {database: wiki-restored, level: Owner}
  providerConfigRef: {kind: ClusterProviderConfig, name: postgres}
  writeConnectionSecretToRef:
    name: wiki-restored
---
apiVersion: batch/v1
kind: Job
metadata:
  name: wiki-restore
spec:
  template:
    spec:
      restartPolicy: Never
      volumes:
        - {name: work, emptyDir: {}}
      initContainers:
        - name: download
          image: rclone/rclone:1
          envFrom:
            - {secretRef: {name: wiki-dumps}}
          workingDir: /work
          volumeMounts:
            - {name: work, mountPath: /work}
          command: [sh, -euc]
          args:
            - |
              export RCLONE_S3_PROVIDER=Other RCLONE_S3_ENV_AUTH=true RCLONE_S3_NO_CHECK_BUCKET=true
              export RCLONE_S3_ENDPOINT="$AWS_ENDPOINT_URL" RCLONE_S3_REGION="$AWS_REGION"
              newest=$(rclone lsf --files-only ":s3:$BUCKET_NAME" | sort | tail -n 1)
              rclone copyto ":s3:$BUCKET_NAME/${newest:?there is no dump}" wiki.dump
      containers:
        - name: restore
          image: postgres:17
          envFrom:
            - {secretRef: {name: wiki-restored}}
          env:
            - {name: CHECK, value: SELECT title FROM pages LIMIT 1}
          workingDir: /work
          volumeMounts:
            - {name: work, mountPath: /work}
          command: [sh, -euc]
          args:
            - |
              pg_restore --no-owner --no-privileges --no-comments --single-transaction --dbname="$uri" wiki.dump
              row=$(psql --no-psqlrc --tuples-only --no-align --command="$CHECK" "$uri")
              echo "${row:?the check has found no row}"
