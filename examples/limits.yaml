# A start for a platform that many teams share. docs/limits.md has the rules.
# Name it `default`, or give these limits to that config, for them to hold where a resource names no other.
apiVersion: stowage.m.crossplane.io/v1beta1
kind: ClusterProviderConfig
metadata:
  name: limited
spec:
  garage:
    endpoint: http://garage.storage:3903
    s3Endpoint: http://garage.storage:3900
    credentials:
      secretRef: {namespace: crossplane-system, name: garage, key: credentials}
  sql:
    project: acme-prod
    credentials:
      secretRef: {namespace: crossplane-system, name: sql, key: credentials}
  limits:
    # Every bucket has a quota.
    - {kind: Bucket, path: quotas.maxSize, max: 100Gi, default: 10Gi}
    - {kind: Bucket, path: quotas.maxObjects, max: 10000000, default: 1000000}
    # An exact name starts with the namespace's and a dot. With a hyphen, `team` could take the names of `team-b`.
    - {kind: Bucket, path: nameOverride, prefix: "${namespace}."}
    # Such a key could make buckets through S3, with any name and no quota.
    - {kind: AccessKey, path: allowCreateBucket, oneOf: [false]}

    - kind: DatabaseInstance
      path: settings.tier
      oneOf: [db-custom-1-3840, db-custom-2-7680, db-custom-4-15360]
    # The disk has two bounds: the size that is asked for, and the size to which Google grows it.
    - {kind: DatabaseInstance, path: settings.dataDiskSizeGb, max: 500, default: 10}
    - {kind: DatabaseInstance, path: settings.storageAutoResizeLimit, max: 500, default: 500}
    # Put your offices' and clusters' public addresses here.
    - kind: DatabaseInstance
      path: settings.ipConfiguration.authorizedNetworks[].value
      within: [198.51.100.0/24, 203.0.113.0/24]
    - kind: DatabaseInstance
      path: settings.ipConfiguration.sslMode
      oneOf: [ENCRYPTED_ONLY, TRUSTED_CLIENT_CERTIFICATE_REQUIRED]
      default: ENCRYPTED_ONLY
    # This passes over replicas, which cannot have backups.
    - {kind: DatabaseInstance, path: settings.backupConfiguration.enabled, oneOf: [true], default: true}
