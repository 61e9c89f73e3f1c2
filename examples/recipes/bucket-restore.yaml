# Restores the backup of bucket-backup.yaml into a new bucket. Set BEFORE first. When the Job has ended, cut the app over:
#   kubectl patch bucketaccess gallery-photos --type=merge -p '{"spec": {"forProvider": {"bucketRef": {"name": "photos-restored"}}}}'
apiVersion: garage.stowage.m.crossplane.io/v1beta1
kind: Bucket
metadata:
  name: photos-restored
spec: {}
---
apiVersion: garage.stowage.m.crossplane.io/v1beta1
kind: BucketAccess
metadata:
  name: photos-restore
spec:
  forProvider:
    bucketRef: {name: photos-restored}
    accessKeyRef: {name: photos-backup}
    permissions: {read: true, write: true}
  writeConnectionSecretToRef:
    name: photos-restore
---
apiVersion: batch/v1
kind: Job
metadata:
  name: photos-restore
spec:
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: rclone
          image: rclone/rclone:1
          envFrom:
            - {secretRef: {name: photos-restore}}
            - {secretRef: {name: photos-backup-target}, prefix: BACKUP_}
          env:
            # A time in UTC, such as 2031-01-07T09:00:00Z. The bucket comes back as the last backup before then had it.
            - {name: BEFORE, value: now}
          command: [sh, -euc]
          args:
            - |
              export RCLONE_S3_PROVIDER=Other RCLONE_S3_ENV_AUTH=true RCLONE_S3_NO_CHECK_BUCKET=true
              export RCLONE_S3_ENDPOINT="$AWS_ENDPOINT_URL" RCLONE_S3_REGION="$AWS_REGION"
              before=$(echo "$BEFORE" | tr -d :)
              if ! echo "$before" | grep -Eqx 'now|[0-9]{4}-[0-9]{2}-[0-9]{2}(T[0-9]{4}([0-9]{2}Z?)?)?'; then
                echo "BEFORE must be now, or a time in UTC such as 2031-01-07T09:00:00Z" >&2; exit 1
              fi
              rclone copy ":s3:$BACKUP_BUCKET_NAME/current" ":s3:$BUCKET_NAME"
              # Each later run is undone, the newest first. Objects that were added since stay.
              runs=$(rclone lsf --dirs-only --dir-slash=false ":s3:$BACKUP_BUCKET_NAME/history")
              for run in $(echo "$runs" | sort -r | awk -v before="$before" '$0 >= before'); do
                rclone copy --ignore-times ":s3:$BACKUP_BUCKET_NAME/history/$run" ":s3:$BUCKET_NAME"
              done
