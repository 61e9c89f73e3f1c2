# A bucket, a key, and a Secret that an app can take whole with `envFrom`.
apiVersion: garage.stowage.m.crossplane.io/v1beta1
kind: Bucket
metadata:
  name: photos
spec:
  forProvider:
    quotas:
      maxSize: 1.5Gi
---
apiVersion: garage.stowage.m.crossplane.io/v1beta1
kind: AccessKey
metadata:
  name: gallery
spec:
  forProvider:
    rotation:
      every: 90d
---
apiVersion: garage.stowage.m.crossplane.io/v1beta1
kind: BucketAccess
metadata:
  name: gallery-photos
spec:
  forProvider:
    bucketRef: {name: photos}
    accessKeyRef: {name: gallery}
    permissions: {read: true, write: true}
  writeConnectionSecretToRef:
    name: gallery-s3
