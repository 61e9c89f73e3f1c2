# A nightly dump of the database of ../postgres.yaml into a bucket. The image must be no older than the server.
# On Cloud SQL, give each Database and User an instanceRef in place of the providerConfigRef.
apiVersion: sql.stowage.m.crossplane.io/v1beta1
kind: User
metadata:
  name: wiki-dump
spec:
  forProvider:
    access:
      - {database: wiki, level: ReadOnly}
  providerConfigRef: {kind: ClusterProviderConfig, name: postgres}
  writeConnectionSecretToRef:
    name: wiki-dump
---
apiVersion: garage.stowage.m.crossplane.io/v1beta1
kind: Bucket
metadata:
  name: wiki-dumps
spec: {}
---
apiVersion: garage.stowage.m.crossplane.io/v1beta1
kind: AccessKey
metadata:
  name: wiki-dumps
spec: {}
---
apiVersion: garage.stowage.m.crossplane.io/v1beta1
kind: BucketAccess
metadata:
  name: wiki-dumps
spec:
  forProvider:
    bucketRef: {name: wiki-dumps}
    accessKeyRef: {name: wiki-dumps}
    permissions: {read: true, write: true}
  writeConnectionSecretToRef:
    name: wiki-dumps
---
apiVersion: batch/v1
kind: CronJob
metadata:
  name: wiki-dump
spec:
  schedule: "0 3 * * *"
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
                - {secretRef: {name: wiki-dump}}
              workingDir: /work
              volumeMounts:
                - {name: work, mountPath: /work}
              command: [sh, -euc]
              args:
                - |
                  pg_dump --format=custom --file=wiki.dump --dbname="$uri"
          containers:
            - name: upload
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
                  rclone copyto wiki.dump ":s3:$BUCKET_NAME/$(date -u +%Y-%m-%dT%H%M%SZ).dump"
