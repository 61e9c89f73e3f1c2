# Secrets that programs take as they are, with `envFrom`. docs/apps.md says how to run each.
# They use the bucket of storage.yaml, and the instance and the database of sql.yaml.
apiVersion: garage.stowage.m.crossplane.io/v1beta1
kind: AccessKey
metadata:
  name: tools
spec: {}
---
apiVersion: garage.stowage.m.crossplane.io/v1beta1
kind: BucketAccess
metadata:
  name: tools
spec:
  forProvider:
    bucketRef: {name: photos}
    accessKeyRef: {name: tools}
    permissions: {read: true, write: true}
  writeConnectionSecretToRef:
    name: tools
  connectionSecretTemplate:
    data:
      # restic. It also needs a RESTIC_PASSWORD, which is yours to keep.
      RESTIC_REPOSITORY: "s3:${AWS_ENDPOINT_URL}/${BUCKET_NAME}/restic"
      # rclone. `bucket:` is the bucket itself.
      RCLONE_CONFIG_GARAGE_TYPE: s3
      RCLONE_CONFIG_GARAGE_PROVIDER: Other
      RCLONE_CONFIG_GARAGE_ENDPOINT: "${AWS_ENDPOINT_URL}"
      RCLONE_CONFIG_GARAGE_REGION: "${AWS_REGION}"
      RCLONE_CONFIG_GARAGE_ACCESS_KEY_ID: "${AWS_ACCESS_KEY_ID}"
      RCLONE_CONFIG_GARAGE_SECRET_ACCESS_KEY: "${AWS_SECRET_ACCESS_KEY}"
      RCLONE_CONFIG_GARAGE_FORCE_PATH_STYLE: "true"
      RCLONE_CONFIG_GARAGE_NO_CHECK_BUCKET: "true"
      RCLONE_CONFIG_BUCKET_TYPE: alias
      RCLONE_CONFIG_BUCKET_REMOTE: "garage:${BUCKET_NAME}"
---
apiVersion: sql.stowage.m.crossplane.io/v1beta1
kind: User
metadata:
  name: on-postgres
spec:
  forProvider:
    instanceRef: {name: shop}
    defaultDatabase: orders
  writeConnectionSecretToRef:
    name: on-postgres
  connectionSecretTemplate:
    data:
      JDBC_URL: "jdbc:postgresql://${endpoint}:${port}/${database|url}?sslmode=require&user=${username|url}&password=${password|url}"
      SQLALCHEMY_URL: "postgresql+psycopg://${username|url}:${password|url}@${endpoint}:${port}/?dbname=${database|url}&sslmode=require"
---
# The same for a MySQL instance.
apiVersion: sql.stowage.m.crossplane.io/v1beta1
kind: User
metadata:
  name: on-mysql
spec:
  forProvider:
    instanceRef: {name: shop-mysql}
    defaultDatabase: orders
  writeConnectionSecretToRef:
    name: on-mysql
  connectionSecretTemplate:
    data:
      JDBC_URL: "jdbc:mysql://${endpoint}:${port}/${database|url}?sslMode=REQUIRED&user=${username|url}&password=${password|url}"
      SQLALCHEMY_URL: "mysql+pymysql://${username|url}:${password|url}@${endpoint}:${port}/?database=${database|url}&ssl_check_hostname=false"
