# The fields of an instance that a spec lacks, by reason. A test holds this against Google's discovery document,
# leaving aside what that marks as read-only or deprecated.
Output, though not marked so:
  - backendType
  - connectionName
  - diskEncryptionStatus
  - etag
  - failoverReplica
  - gceZone
  - ipAddresses
  - outOfDiskReport
  - replicaNames
  - satisfiesPzs
  - scheduledMaintenance
  - secondaryGceZone
  - selfLink
  - serverCaCert
  - serviceAccountEmailAddress
  - settings.ipConfiguration.pscConfig.pscAutoConnections.consumerNetworkStatus
  - settings.ipConfiguration.pscConfig.pscAutoConnections.ipAddress
  - settings.ipConfiguration.pscConfig.pscAutoConnections.status
  - settings.settingsVersion
  - state
  - suspensionReason
Follows from the external name, the config, a Secret or another field:
  - instanceType
  - name
  - project
  - rootPassword
  - settings.ipConfiguration.requireSsl
A second spelling of databaseCenterIntegrationEnabled:
  - databaseCenterIntegration
Steers one request and is not kept, so it cannot be compared:
  - includeReplicasForMajorVersionUpgrade
  - skipPrecheck
  - switchTransactionLogsToCloudStorageEnabled
  - tags
SQL Server:
  - settings.activeDirectoryConfig
  - settings.advancedMachineFeatures
  - settings.collation
  - settings.entraidConfig
  - settings.sqlServerAuditConfig
  - settings.timeZone
Read pools:
  - nodeCount
  - settings.readPoolAutoScaleConfig
External replicas:
  - onPremisesConfiguration
  - replicaConfiguration
Changed by a verb that we do not send, such as a switchover or stopReplica:
  - replicationCluster
  - settings.databaseReplicationEnabled
A migration that cannot be undone, and not a setting:
  - sqlNetworkArchitecture
In private preview:
  - settings.acceleratedReplicaMode
Has only one value that Google takes:
  - settings.pricingPlan
No recording shows what Google fills in:
  - diskEncryptionConfiguration.cmekSourceLogEncryptionEnforced
  - diskEncryptionConfiguration.confidentialMode
  - geminiConfig
  - settings.performanceCaptureConfig
