# An instance with a replica, a database, and a user whose Secret has a `uri`.
apiVersion: sql.stowage.m.crossplane.io/v1beta1
kind: DatabaseInstance
metadata:
  name: shop
spec:
  forProvider:
    region: europe-west1
    databaseVersion: POSTGRES_17
    settings:
      edition: ENTERPRISE
      tier: db-custom-1-3840
      # While this is on, the instance and its databases are never purged.
      deletionProtectionEnabled: true
      # A new instance has the settings below in any case. Written down, they are also enforced.
      backupConfiguration:
        enabled: true
        pointInTimeRecoveryEnabled: true
      retainBackupsOnDelete: true
      ipConfiguration:
        sslMode: ENCRYPTED_ONLY
---
apiVersion: sql.stowage.m.crossplane.io/v1beta1
kind: DatabaseInstance
metadata:
  name: shop-replica
spec:
  forProvider:
    masterInstanceRef: {name: shop}
    settings:
      ipConfiguration:
        sslMode: ENCRYPTED_ONLY
  writeConnectionSecretToRef:
    name: shop-replica
---
apiVersion: sql.stowage.m.crossplane.io/v1beta1
kind: Database
metadata:
  name: orders
spec:
  forProvider:
    instanceRef: {name: shop}
---
apiVersion: sql.stowage.m.crossplane.io/v1beta1
kind: User
metadata:
  name: checkout
spec:
  forProvider:
    instanceRef: {name: shop}
    defaultDatabase: orders
  writeConnectionSecretToRef:
    name: checkout-sql
