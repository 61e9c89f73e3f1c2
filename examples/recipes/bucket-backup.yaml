# A nightly backup of the bucket of ../storage.yaml, with history.
# `current/` mirrors the bucket. What a run overwrites or deletes there goes to `history/<time of the run>/`.
# This guards against mistakes. Against the loss of Garage itself, copy the backup elsewhere too.
apiVersion: garage.stowage.m.crossplane.io/v1beta1
kind: Bucket
metadata:
  name: photos-backup
spec: {}
---
apiVersion: garage.stowage.m.crossplane.io/v1beta1
kind: AccessKey
metadata:
  name: photos-backup
spec: {}
---
apiVersion: garage.stowage.m.crossplane.io/v1beta1
kind: BucketAccess
metadata:
  name: photos-backup-source
spec:
  forProvider:
    bucketRef: {name: photos}
    accessKeyRef: {name: photos-backup}
    permissions: {read: true}
  writeConnectionSecretToRef:
    name: photos-backup-source
---
apiVersion: garage.stowage.m.crossplane.io/v1beta1
kind: BucketAccess
metadata:
  name: photos-backup-target
spec:
  forProvider:
    bucketRef: {name: photos-backup}
    accessKeyRef: {name: photos-backup}
    permissions: {read: true, write: true}
  writeConnectionSecretToRef:
    name: photos-backup-target
---
apiVersion: batch/v1
kind: CronJob
metadata:
  name: photos-backup
spec:
  schedule: "0 2 * * *"
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      template:
        spec:
          restartPolicy: Never
          containers:
            - name: rclone
              image: rclone/rclone:1
              envFrom:
                - {secretRef: {name: photos-backup-target}}
                - {secretRef: {name: photos-backup-source}, prefix: SOURCE_}
              command: [sh, -euc]
              args:
                - |
                  export RCLONE_S3_PROVIDER=Other RCLONE_S3_ENV_AUTH=true RCLONE_S3_NO_CHECK_BUCKET=true
                  export RCLONE_S3_ENDPOINT="$AWS_ENDPOINT_URL" RCLONE_S3_REGION="$AWS_REGION"
                  rclone sync ":s3:$SOURCE_BUCKET_NAME" ":s3:$BUCKET_NAME/current" --checksum \
                    --backup-dir ":s3:$BUCKET_NAME/history/$(date -u +%Y-%m-%dT%H%M%SZ)"
