---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: providerconfigs.stowage.m.crossplane.io
spec:
  group: stowage.m.crossplane.io
  names:
    categories:
    - crossplane
    - provider
    - stowage
    kind: ProviderConfig
    plural: providerconfigs
    shortNames:
    - stconfig
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=='Healthy')].status
      name: HEALTHY
      type: string
    - jsonPath: .status.users
      name: USERS
      type: integer
    - jsonPath: .metadata.creationTimestamp
      name: AGE
      type: date
    name: v1beta1
    schema:
      openAPIV3Schema:
        description: Back ends and credentials for the resources of one namespace.
        properties:
          spec:
            description: Where the back ends are, and who may use them.
            properties:
              allowAdoption:
                default: false
                description: >-
                  Lets a resource take over an outside object that has no owner's mark, by its
                  external name.
                type: boolean
              controlPlaneId:
                description: >-
                  Names this cluster in ownership marks, so that a cluster that is rebuilt from
                  Git finds its data again, and two clusters on one back end stay apart. Immutable
                  once set.
                maxLength: 63
                minLength: 1
                pattern: ^[a-zA-Z0-9._-]+$
                type: string
              garage:
                description: The Garage cluster, for Buckets, AccessKeys and BucketAccesses.
                properties:
                  caBundle:
                    description: "The certificates to trust in place of the system's: PEM, plain or in base64."
                    type: string
                  credentials:
                    description: The admin token.
                    properties:
                      secretRef:
                        description: The Secret that holds them.
                        properties:
                          key:
                            description: The key in the Secret.
                            type: string
                          name:
                            description: The Secret's name.
                            type: string
                        required:
                        - name
                        - key
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                        x-kubernetes-validations:
                        - message: >-
                            has an unknown field; the fields here are key, name, and there is no
                            secretRef.namespace
                          rule: "[dyn(self)].all(fields, fields.all(name, name in ['key', 'name']))"
                      source:
                        default: Secret
                        description: >-
                          Where the credentials are. `InjectedIdentity` is for Cloud SQL in a
                          ClusterProviderConfig.
                        enum:
                        - Secret
                        - InjectedIdentity
                        type: string
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    x-kubernetes-validations:
                    - message: secretRef is required when the source is Secret
                      rule: self.source != 'Secret' || has(self.secretRef)
                    - message: has an unknown field; the fields here are secretRef, source
                      rule: "[dyn(self)].all(fields, fields.all(name, name in ['secretRef', 'source']))"
                  endpoint:
                    description: "The admin API, such as `http://garage.storage:3903`. Point it at one node: Garage's locks are per node."
                    pattern: ^https?://[^\s/?#@]+(/[^\s?#]*)?$
                    type: string
                  region:
                    default: garage
                    description: The `s3_region` of Garage's own configuration.
                    type: string
                  s3Endpoint:
                    description: The S3 API, as connection Secrets give it to apps. `forceDestroy` needs it too.
                    pattern: ^https?://[^\s/?#@]+(/[^\s?#]*)?$
                    type: string
                required:
                - endpoint
                - credentials
                type: object
                x-kubernetes-preserve-unknown-fields: true
                x-kubernetes-validations:
                - message: >-
                    has an unknown field; the fields here are caBundle, credentials, endpoint,
                    region, s3Endpoint
                  rule: "[dyn(self)].all(fields, fields.all(name, name in ['caBundle', 'credentials', 'endpoint', 'region', 's3Endpoint']))"
              keepDeleted:
                description: >-
                  How long the data of a deleted resource is kept, so that the deletion can be
                  undone. The default is `7d`. `0s` deletes at once.
                maxLength: 32
                minLength: 2
                pattern: ^([0-9]{1,4}d)?([0-9]{1,5}h)?([0-9]{1,7}m)?([0-9]{1,9}s)?$
                type: string
              limits:
                description: >-
                  Bounds on what is made or changed through this config. A new limit does not
                  change objects that already exist.
                items:
                  properties:
                    default:
                      description: What a new object gets if its spec leaves the field unset.
                      x-kubernetes-preserve-unknown-fields: true
                    kind:
                      description: The kind that it binds, such as `Bucket`.
                      type: string
                    max:
                      description: The greatest number, size, duration, time or version.
                      x-kubernetes-preserve-unknown-fields: true
                    oneOf:
                      description: The only values that it may have.
                      items:
                        x-kubernetes-preserve-unknown-fields: true
                      type: array
                    path:
                      description: >-
                        A field under `forProvider`, such as `quotas.maxSize`. `[]` stands for each
                        element of a list or a map, and `[team]` for one entry of a map.
                      maxLength: 256
                      type: string
                    prefix:
                      description: >-
                        How the value must start. Here, in `oneOf` and in `default`, `${namespace}` is
                        the resource's namespace.
                      type: string
                    within:
                      description: Address ranges, one of which must hold the whole of the value.
                      items:
                        type: string
                      type: array
                  required:
                  - kind
                  - path
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  x-kubernetes-validations:
                  - message: >-
                      has an unknown field; the fields here are default, kind, max, oneOf, path,
                      prefix, within
                    rule: "[dyn(self)].all(fields, fields.all(name, name in ['default', 'kind', 'max', 'oneOf', 'path', 'prefix', 'within']))"
                maxItems: 200
                type: array
              sql:
                description: "Where Databases and Users live: a Cloud SQL project, which also has DatabaseInstances and Backups, or a PostgreSQL server of your own."
                properties:
                  caBundle:
                    description: "The certificates to trust in place of the system's: PEM, plain or in base64."
                    type: string
                  credentials:
                    description: >-
                      A service-account key in JSON. In a ClusterProviderConfig, also an
                      `external_account` file or the pod's own identity. With `postgres`, the administrator's
                      password.
                    properties:
                      secretRef:
                        description: The Secret that holds them.
                        properties:
                          key:
                            description: The key in the Secret.
                            type: string
                          name:
                            description: The Secret's name.
                            type: string
                        required:
                        - name
                        - key
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                        x-kubernetes-validations:
                        - message: >-
                            has an unknown field; the fields here are key, name, and there is no
                            secretRef.namespace
                          rule: "[dyn(self)].all(fields, fields.all(name, name in ['key', 'name']))"
                      source:
                        default: Secret
                        description: >-
                          Where the credentials are. `InjectedIdentity` is for Cloud SQL in a
                          ClusterProviderConfig.
                        enum:
                        - Secret
                        - InjectedIdentity
                        type: string
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    x-kubernetes-validations:
                    - message: secretRef is required when the source is Secret
                      rule: self.source != 'Secret' || has(self.secretRef)
                    - message: has an unknown field; the fields here are secretRef, source
                      rule: "[dyn(self)].all(fields, fields.all(name, name in ['secretRef', 'source']))"
                  endpoint:
                    default: https://sqladmin.googleapis.com
                    description: "The Admin API: Google's, or a `stowage-localsql`."
                    pattern: ^https?://[^\s/?#@]+(/[^\s?#]*)?$
                    type: string
                  impersonateServiceAccount:
                    description: >-
                      The address of a service account to act as. The credentials need the role
                      Service Account Token Creator on it.
                    maxLength: 254
                    pattern: ^[a-zA-Z0-9._-]+@[a-zA-Z0-9.-]+$
                    type: string
                  postgres:
                    description: A PostgreSQL server that you run, in place of `project`.
                    properties:
                      appEndpoint:
                        description: "What Users' Secrets give to apps in place of `host` and `port`, such as a pooler: `host` or `host:port`."
                        maxLength: 260
                        pattern: ^([a-zA-Z0-9._-]+|\[[0-9a-fA-F:]+\])(:[0-9]{1,5})?$
                        type: string
                      caSecretRef:
                        description: >-
                          The Secret with the certificates to trust, in PEM. The default is the system's.
                          Users' Secrets get them as `ca.crt`.
                        properties:
                          key:
                            description: The key in the Secret.
                            type: string
                          name:
                            description: The Secret's name.
                            type: string
                        required:
                        - name
                        - key
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                        x-kubernetes-validations:
                        - message: >-
                            has an unknown field; the fields here are key, name, and there is no
                            caSecretRef.namespace
                          rule: "[dyn(self)].all(fields, fields.all(name, name in ['key', 'name']))"
                      extensions:
                        description: >-
                          The extensions that a Database may ask for, besides those that PostgreSQL calls
                          trusted. Installing one of these takes a superuser.
                        items:
                          maxLength: 63
                          minLength: 1
                          type: string
                        maxItems: 64
                        type: array
                        x-kubernetes-list-type: set
                      host:
                        description: The name or address that leads to the primary.
                        maxLength: 253
                        pattern: ^[a-zA-Z0-9._:-]+$
                        type: string
                      port:
                        default: 5432
                        description: The server's port.
                        maximum: 65535
                        minimum: 1
                        type: integer
                      sslMode:
                        default: verify-full
                        description: How far the server must prove who it is, as in libpq.
                        enum:
                        - verify-full
                        - verify-ca
                        - require
                        - disable
                        type: string
                      username:
                        description: "The administrator: a role with `CREATEROLE` and `CREATEDB`, or a superuser."
                        maxLength: 63
                        minLength: 1
                        type: string
                    required:
                    - host
                    - username
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    x-kubernetes-validations:
                    - message: >-
                        verify-ca needs caSecretRef, since anybody can get a certificate from the
                        system's authorities
                      rule: self.sslMode != 'verify-ca' || has(self.caSecretRef)
                    - message: >-
                        has an unknown field; the fields here are appEndpoint, caSecretRef, extensions,
                        host, port, sslMode, username
                      rule: "[dyn(self)].all(fields, fields.all(name, name in ['appEndpoint', 'caSecretRef', 'extensions', 'host', 'port', 'sslMode', 'username']))"
                  project:
                    description: The Google Cloud project's id.
                    pattern: ^[a-z0-9][a-z0-9.:-]*$
                    type: string
                required:
                - credentials
                type: object
                x-kubernetes-preserve-unknown-fields: true
                x-kubernetes-validations:
                - message: give either project, for Cloud SQL, or postgres, for a server of your own
                  rule: has(self.project) != has(self.postgres)
                - message: >-
                    has an unknown field; the fields here are caBundle, credentials, endpoint,
                    impersonateServiceAccount, postgres, project
                  rule: "[dyn(self)].all(fields, fields.all(name, name in ['caBundle', 'credentials', 'endpoint', 'impersonateServiceAccount', 'postgres', 'project']))"
            type: object
            x-kubernetes-preserve-unknown-fields: true
            x-kubernetes-validations:
            - message: "controlPlaneId cannot be changed or removed: every ownership mark is made from it"
              rule: "!has(oldSelf.controlPlaneId) || has(self.controlPlaneId) && self.controlPlaneId == oldSelf.controlPlaneId"
            - message: >-
                has an unknown field; the fields here are allowAdoption, controlPlaneId,
                garage, keepDeleted, limits, sql
              rule: "[dyn(self)].all(fields, fields.all(name, name in ['allowAdoption', 'controlPlaneId', 'garage', 'keepDeleted', 'limits', 'sql']))"
          status:
            description: Whether a provider config works, and what depends on it.
            properties:
              conditions:
                description: "`Healthy` says whether the limits can be read and the credentials work, and `Terminating` why a deleted config stays."
                items:
                  properties:
                    lastTransitionTime:
                      description: When the status last changed.
                      format: date-time
                      type: string
                    message:
                      description: The reason in full, with the remedy.
                      type: string
                    observedGeneration:
                      description: The generation of the spec that this is about.
                      format: int64
                      type: integer
                    reason:
                      description: The reason for the status, in one word.
                      type: string
                    status:
                      description: "`True`, `False` or `Unknown`."
                      type: string
                    type:
                      description: What the condition is about.
                      type: string
                  required:
                  - type
                  - status
                  - reason
                  - lastTransitionTime
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              heldSecrets:
                description: The Secrets that it keeps from being deleted before its users are.
                items:
                  type: string
                type: array
              users:
                description: How many resources use it.
                format: int64
                type: integer
            type: object
        required:
        - spec
        type: object
        x-kubernetes-preserve-unknown-fields: true
        x-kubernetes-validations:
        - message: >-
            has an unknown field; the fields here are apiVersion, kind, metadata, spec,
            status
          rule: "[dyn(self)].all(fields, fields.all(name, name in ['apiVersion', 'kind', 'metadata', 'spec', 'status']))"
    served: true
    storage: true
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: clusterproviderconfigs.stowage.m.crossplane.io
spec:
  group: stowage.m.crossplane.io
  names:
    categories:
    - crossplane
    - provider
    - stowage
    kind: ClusterProviderConfig
    plural: clusterproviderconfigs
    shortNames:
    - stclusterconfig
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=='Healthy')].status
      name: HEALTHY
      type: string
    - jsonPath: .status.users
      name: USERS
      type: integer
    - jsonPath: .metadata.creationTimestamp
      name: AGE
      type: date
    name: v1beta1
    schema:
      openAPIV3Schema:
        description: Back ends and credentials for the resources of any namespace.
        properties:
          spec:
            description: Where the back ends are, and who may use them.
            properties:
              allowAdoption:
                default: false
                description: >-
                  Lets a resource take over an outside object that has no owner's mark, by its
                  external name.
                type: boolean
              controlPlaneId:
                description: >-
                  Names this cluster in ownership marks, so that a cluster that is rebuilt from
                  Git finds its data again, and two clusters on one back end stay apart. Immutable
                  once set.
                maxLength: 63
                minLength: 1
                pattern: ^[a-zA-Z0-9._-]+$
                type: string
              garage:
                description: The Garage cluster, for Buckets, AccessKeys and BucketAccesses.
                properties:
                  caBundle:
                    description: "The certificates to trust in place of the system's: PEM, plain or in base64."
                    type: string
                  credentials:
                    description: The admin token.
                    properties:
                      secretRef:
                        description: The Secret that holds them.
                        properties:
                          key:
                            description: The key in the Secret.
                            type: string
                          name:
                            description: The Secret's name.
                            type: string
                          namespace:
                            description: The Secret's namespace.
                            type: string
                        required:
                        - name
                        - key
                        - namespace
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                        x-kubernetes-validations:
                        - message: has an unknown field; the fields here are key, name, namespace
                          rule: "[dyn(self)].all(fields, fields.all(name, name in ['key', 'name', 'namespace', '__namespace__']))"
                      source:
                        default: Secret
                        description: >-
                          Where the credentials are. `InjectedIdentity` is for Cloud SQL in a
                          ClusterProviderConfig.
                        enum:
                        - Secret
                        - InjectedIdentity
                        type: string
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    x-kubernetes-validations:
                    - message: secretRef is required when the source is Secret
                      rule: self.source != 'Secret' || has(self.secretRef)
                    - message: has an unknown field; the fields here are secretRef, source
                      rule: "[dyn(self)].all(fields, fields.all(name, name in ['secretRef', 'source']))"
                  endpoint:
                    description: "The admin API, such as `http://garage.storage:3903`. Point it at one node: Garage's locks are per node."
                    pattern: ^https?://[^\s/?#@]+(/[^\s?#]*)?$
                    type: string
                  region:
                    default: garage
                    description: The `s3_region` of Garage's own configuration.
                    type: string
                  s3Endpoint:
                    description: The S3 API, as connection Secrets give it to apps. `forceDestroy` needs it too.
                    pattern: ^https?://[^\s/?#@]+(/[^\s?#]*)?$
                    type: string
                required:
                - endpoint
                - credentials
                type: object
                x-kubernetes-preserve-unknown-fields: true
                x-kubernetes-validations:
                - message: >-
                    has an unknown field; the fields here are caBundle, credentials, endpoint,
                    region, s3Endpoint
                  rule: "[dyn(self)].all(fields, fields.all(name, name in ['caBundle', 'credentials', 'endpoint', 'region', 's3Endpoint']))"
              keepDeleted:
                description: >-
                  How long the data of a deleted resource is kept, so that the deletion can be
                  undone. The default is `7d`. `0s` deletes at once.
                maxLength: 32
                minLength: 2
                pattern: ^([0-9]{1,4}d)?([0-9]{1,5}h)?([0-9]{1,7}m)?([0-9]{1,9}s)?$
                type: string
              limits:
                description: >-
                  Bounds on what is made or changed through this config. A new limit does not
                  change objects that already exist.
                items:
                  properties:
                    default:
                      description: What a new object gets if its spec leaves the field unset.
                      x-kubernetes-preserve-unknown-fields: true
                    kind:
                      description: The kind that it binds, such as `Bucket`.
                      type: string
                    max:
                      description: The greatest number, size, duration, time or version.
                      x-kubernetes-preserve-unknown-fields: true
                    oneOf:
                      description: The only values that it may have.
                      items:
                        x-kubernetes-preserve-unknown-fields: true
                      type: array
                    path:
                      description: >-
                        A field under `forProvider`, such as `quotas.maxSize`. `[]` stands for each
                        element of a list or a map, and `[team]` for one entry of a map.
                      maxLength: 256
                      type: string
                    prefix:
                      description: >-
                        How the value must start. Here, in `oneOf` and in `default`, `${namespace}` is
                        the resource's namespace.
                      type: string
                    within:
                      description: Address ranges, one of which must hold the whole of the value.
                      items:
                        type: string
                      type: array
                  required:
                  - kind
                  - path
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  x-kubernetes-validations:
                  - message: >-
                      has an unknown field; the fields here are default, kind, max, oneOf, path,
                      prefix, within
                    rule: "[dyn(self)].all(fields, fields.all(name, name in ['default', 'kind', 'max', 'oneOf', 'path', 'prefix', 'within']))"
                maxItems: 200
                type: array
              namespaceSelector:
                description: The namespaces that may use this config. Unset or empty means all.
                properties:
                  matchExpressions:
                    description: Requirements that must all be met.
                    items:
                      properties:
                        key:
                          description: The label's key.
                          type: string
                        operator:
                          description: How the label is compared with `values`.
                          enum:
                          - In
                          - NotIn
                          - Exists
                          - DoesNotExist
                          type: string
                        values:
                          description: The values for the operators `In` and `NotIn`.
                          items:
                            type: string
                          type: array
                      required:
                      - key
                      - operator
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      x-kubernetes-validations:
                      - message: has an unknown field; the fields here are key, operator, values
                        rule: "[dyn(self)].all(fields, fields.all(name, name in ['key', 'operator', 'values']))"
                    type: array
                  matchLabels:
                    additionalProperties:
                      type: string
                    description: Labels that must all be present, with these values.
                    type: object
                type: object
                x-kubernetes-preserve-unknown-fields: true
                x-kubernetes-validations:
                - message: has an unknown field; the fields here are matchExpressions, matchLabels
                  rule: "[dyn(self)].all(fields, fields.all(name, name in ['matchExpressions', 'matchLabels']))"
              sql:
                description: "Where Databases and Users live: a Cloud SQL project, which also has DatabaseInstances and Backups, or a PostgreSQL server of your own."
                properties:
                  caBundle:
                    description: "The certificates to trust in place of the system's: PEM, plain or in base64."
                    type: string
                  credentials:
                    description: >-
                      A service-account key in JSON. In a ClusterProviderConfig, also an
                      `external_account` file or the pod's own identity. With `postgres`, the administrator's
                      password.
                    properties:
                      secretRef:
                        description: The Secret that holds them.
                        properties:
                          key:
                            description: The key in the Secret.
                            type: string
                          name:
                            description: The Secret's name.
                            type: string
                          namespace:
                            description: The Secret's namespace.
                            type: string
                        required:
                        - name
                        - key
                        - namespace
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                        x-kubernetes-validations:
                        - message: has an unknown field; the fields here are key, name, namespace
                          rule: "[dyn(self)].all(fields, fields.all(name, name in ['key', 'name', 'namespace', '__namespace__']))"
                      source:
                        default: Secret
                        description: >-
                          Where the credentials are. `InjectedIdentity` is for Cloud SQL in a
                          ClusterProviderConfig.
                        enum:
                        - Secret
                        - InjectedIdentity
                        type: string
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    x-kubernetes-validations:
                    - message: secretRef is required when the source is Secret
                      rule: self.source != 'Secret' || has(self.secretRef)
                    - message: has an unknown field; the fields here are secretRef, source
                      rule: "[dyn(self)].all(fields, fields.all(name, name in ['secretRef', 'source']))"
                  endpoint:
                    default: https://sqladmin.googleapis.com
                    description: "The Admin API: Google's, or a `stowage-localsql`."
                    pattern: ^https?://[^\s/?#@]+(/[^\s?#]*)?$
                    type: string
                  impersonateServiceAccount:
                    description: >-
                      The address of a service account to act as. The credentials need the role
                      Service Account Token Creator on it.
                    maxLength: 254
                    pattern: ^[a-zA-Z0-9._-]+@[a-zA-Z0-9.-]+$
                    type: string
                  postgres:
                    description: A PostgreSQL server that you run, in place of `project`.
                    properties:
                      appEndpoint:
                        description: "What Users' Secrets give to apps in place of `host` and `port`, such as a pooler: `host` or `host:port`."
                        maxLength: 260
                        pattern: ^([a-zA-Z0-9._-]+|\[[0-9a-fA-F:]+\])(:[0-9]{1,5})?$
                        type: string
                      caSecretRef:
                        description: >-
                          The Secret with the certificates to trust, in PEM. The default is the system's.
                          Users' Secrets get them as `ca.crt`.
                        properties:
                          key:
                            description: The key in the Secret.
                            type: string
                          name:
                            description: The Secret's name.
                            type: string
                          namespace:
                            description: The Secret's namespace.
                            type: string
                        required:
                        - name
                        - key
                        - namespace
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                        x-kubernetes-validations:
                        - message: has an unknown field; the fields here are key, name, namespace
                          rule: "[dyn(self)].all(fields, fields.all(name, name in ['key', 'name', 'namespace', '__namespace__']))"
                      extensions:
                        description: >-
                          The extensions that a Database may ask for, besides those that PostgreSQL calls
                          trusted. Installing one of these takes a superuser.
                        items:
                          maxLength: 63
                          minLength: 1
                          type: string
                        maxItems: 64
                        type: array
                        x-kubernetes-list-type: set
                      host:
                        description: The name or address that leads to the primary.
                        maxLength: 253
                        pattern: ^[a-zA-Z0-9._:-]+$
                        type: string
                      port:
                        default: 5432
                        description: The server's port.
                        maximum: 65535
                        minimum: 1
                        type: integer
                      sslMode:
                        default: verify-full
                        description: How far the server must prove who it is, as in libpq.
                        enum:
                        - verify-full
                        - verify-ca
                        - require
                        - disable
                        type: string
                      username:
                        description: "The administrator: a role with `CREATEROLE` and `CREATEDB`, or a superuser."
                        maxLength: 63
                        minLength: 1
                        type: string
                    required:
                    - host
                    - username
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    x-kubernetes-validations:
                    - message: >-
                        verify-ca needs caSecretRef, since anybody can get a certificate from the
                        system's authorities
                      rule: self.sslMode != 'verify-ca' || has(self.caSecretRef)
                    - message: >-
                        has an unknown field; the fields here are appEndpoint, caSecretRef, extensions,
                        host, port, sslMode, username
                      rule: "[dyn(self)].all(fields, fields.all(name, name in ['appEndpoint', 'caSecretRef', 'extensions', 'host', 'port', 'sslMode', 'username']))"
                  project:
                    description: The Google Cloud project's id.
                    pattern: ^[a-z0-9][a-z0-9.:-]*$
                    type: string
                required:
                - credentials
                type: object
                x-kubernetes-preserve-unknown-fields: true
                x-kubernetes-validations:
                - message: give either project, for Cloud SQL, or postgres, for a server of your own
                  rule: has(self.project) != has(self.postgres)
                - message: >-
                    has an unknown field; the fields here are caBundle, credentials, endpoint,
                    impersonateServiceAccount, postgres, project
                  rule: "[dyn(self)].all(fields, fields.all(name, name in ['caBundle', 'credentials', 'endpoint', 'impersonateServiceAccount', 'postgres', 'project']))"
            type: object
            x-kubernetes-preserve-unknown-fields: true
            x-kubernetes-validations:
            - message: "controlPlaneId cannot be changed or removed: every ownership mark is made from it"
              rule: "!has(oldSelf.controlPlaneId) || has(self.controlPlaneId) && self.controlPlaneId == oldSelf.controlPlaneId"
            - message: >-
                has an unknown field; the fields here are allowAdoption, controlPlaneId,
                garage, keepDeleted, limits, namespaceSelector, sql
              rule: "[dyn(self)].all(fields, fields.all(name, name in ['allowAdoption', 'controlPlaneId', 'garage', 'keepDeleted', 'limits', 'namespaceSelector', 'sql']))"
          status:
            description: Whether a provider config works, and what depends on it.
            properties:
              conditions:
                description: "`Healthy` says whether the limits can be read and the credentials work, and `Terminating` why a deleted config stays."
                items:
                  properties:
                    lastTransitionTime:
                      description: When the status last changed.
                      format: date-time
                      type: string
                    message:
                      description: The reason in full, with the remedy.
                      type: string
                    observedGeneration:
                      description: The generation of the spec that this is about.
                      format: int64
                      type: integer
                    reason:
                      description: The reason for the status, in one word.
                      type: string
                    status:
                      description: "`True`, `False` or `Unknown`."
                      type: string
                    type:
                      description: What the condition is about.
                      type: string
                  required:
                  - type
                  - status
                  - reason
                  - lastTransitionTime
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              heldSecrets:
                description: The Secrets that it keeps from being deleted before its users are.
                items:
                  type: string
                type: array
              users:
                description: How many resources use it.
                format: int64
                type: integer
            type: object
        required:
        - spec
        type: object
        x-kubernetes-preserve-unknown-fields: true
        x-kubernetes-validations:
        - message: >-
            has an unknown field; the fields here are apiVersion, kind, metadata, spec,
            status
          rule: "[dyn(self)].all(fields, fields.all(name, name in ['apiVersion', 'kind', 'metadata', 'spec', 'status']))"
    served: true
    storage: true
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: deletedresources.stowage.m.crossplane.io
spec:
  group: stowage.m.crossplane.io
  names:
    kind: DeletedResource
    plural: deletedresources
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.resource.metadata.namespace
      name: NAMESPACE
      type: string
    - jsonPath: .spec.resource.kind
      name: KIND
      type: string
    - jsonPath: .spec.resource.metadata.name
      name: RESOURCE
      type: string
    - jsonPath: .spec.resource.metadata.annotations.crossplane\.io/external-name
      name: EXTERNAL-NAME
      type: string
    - jsonPath: .spec.purgeAfter
      name: PURGE-AFTER
      type: string
    - jsonPath: .status.conditions[?(@.type=='Synced')].reason
      name: REASON
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: AGE
      type: date
    name: v1beta1
    schema:
      openAPIV3Schema:
        description: >-
          A deleted resource whose data is being kept. Deleting this forgets the data,
          and purges nothing.
        properties:
          spec:
            description: What was deleted, and what is to become of its data.
            properties:
              moveTo:
                description: >-
                  The namespace that may take the data, by the annotation
                  `stowage.crossplane.io/moved-from`.
                maxLength: 63
                pattern: ^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$
                type: string
              purgeAfter:
                description: When the provider deletes the data. Unset means never.
                format: date-time
                type: string
              resource:
                description: The resource as it last was. It holds no Secret's value.
                type: object
                x-kubernetes-preserve-unknown-fields: true
            required:
            - resource
            type: object
            x-kubernetes-preserve-unknown-fields: true
            x-kubernetes-validations:
            - message: has an unknown field; the fields here are moveTo, purgeAfter, resource
              rule: "[dyn(self)].all(fields, fields.all(name, name in ['moveTo', 'purgeAfter', 'resource']))"
          status:
            description: How far the deletion has got.
            properties:
              conditions:
                description: "`Synced` says what keeps the data from being purged, if anything does."
                items:
                  properties:
                    lastTransitionTime:
                      description: When the status last changed.
                      format: date-time
                      type: string
                    message:
                      description: The reason in full, with the remedy.
                      type: string
                    observedGeneration:
                      description: The generation of the spec that this is about.
                      format: int64
                      type: integer
                    reason:
                      description: The reason for the status, in one word.
                      type: string
                    status:
                      description: "`True`, `False` or `Unknown`."
                      type: string
                    type:
                      description: What the condition is about.
                      type: string
                  required:
                  - type
                  - status
                  - reason
                  - lastTransitionTime
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              purgeBegan:
                description: A purge that takes several steps has begun, so part of the data may be gone.
                type: boolean
            type: object
        required:
        - spec
        type: object
        x-kubernetes-preserve-unknown-fields: true
        x-kubernetes-validations:
        - message: >-
            has an unknown field; the fields here are apiVersion, kind, metadata, spec,
            status
          rule: "[dyn(self)].all(fields, fields.all(name, name in ['apiVersion', 'kind', 'metadata', 'spec', 'status']))"
    served: true
    storage: true
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: buckets.garage.stowage.m.crossplane.io
spec:
  group: garage.stowage.m.crossplane.io
  names:
    categories:
    - crossplane
    - managed
    - stowage
    kind: Bucket
    plural: buckets
    shortNames:
    - stbucket
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=='Ready')].status
      name: READY
      type: string
    - jsonPath: .status.conditions[?(@.type=='Synced')].status
      name: SYNCED
      type: string
    - jsonPath: .metadata.annotations.crossplane\.io/external-name
      name: EXTERNAL-NAME
      type: string
    - jsonPath: .status.atProvider.objects
      name: OBJECTS
      type: integer
    - jsonPath: .status.atProvider.bytes
      name: BYTES
      type: integer
    - jsonPath: .status.conditions[?(@.type=='Synced')].reason
      name: REASON
      priority: 1
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: AGE
      type: date
    name: v1beta1
    schema:
      openAPIV3Schema:
        description: A bucket in Garage.
        properties:
          spec:
            default: {}
            description: What should exist outside, and how far the provider may go to make it so.
            properties:
              connectionSecretTemplate:
                description: Labels, annotations and further keys for the connection Secret.
                properties:
                  annotations:
                    additionalProperties:
                      type: string
                    description: Annotations for the Secret.
                    type: object
                  data:
                    additionalProperties:
                      type: string
                    description: >-
                      Further keys. `${name}` stands for one of the kind's own keys, and `$$` for a
                      dollar sign. After the name and a vertical bar, `url` escapes the value for a URL,
                      and `json` quotes it for JSON or YAML.
                    type: object
                  labels:
                    additionalProperties:
                      type: string
                    description: Labels for the Secret.
                    type: object
                type: object
                x-kubernetes-preserve-unknown-fields: true
                x-kubernetes-validations:
                - message: has an unknown field; the fields here are annotations, data, labels
                  rule: "[dyn(self)].all(fields, fields.all(name, name in ['annotations', 'data', 'labels']))"
              forProvider:
                default: {}
                description: The desired state. The provider does not enforce a field that is unset.
                properties:
                  corsRules:
                    description: Which web pages may use the bucket. The first rule that matches applies.
                    items:
                      properties:
                        allowedHeaders:
                          description: The request headers that a browser may send.
                          items:
                            type: string
                          type: array
                        allowedMethods:
                          description: The HTTP methods that those pages may use, such as `GET` and `PUT`.
                          items:
                            pattern: ^(GET|HEAD|PUT|POST|DELETE|OPTIONS|\*)$
                            type: string
                          minItems: 1
                          type: array
                        allowedOrigins:
                          description: >-
                            The origins of the pages that may send requests, such as `https://example.com`,
                            or `*` for all.
                          items:
                            type: string
                          minItems: 1
                          type: array
                        exposeHeaders:
                          description: The response headers that scripts may read.
                          items:
                            type: string
                          type: array
                        id:
                          description: A label for the rule.
                          type: string
                        maxAgeSeconds:
                          description: How long a browser may keep the answer.
                          format: int32
                          minimum: 0
                          type: integer
                      required:
                      - allowedOrigins
                      - allowedMethods
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      x-kubernetes-validations:
                      - message: >-
                          has an unknown field; the fields here are allowedHeaders, allowedMethods,
                          allowedOrigins, exposeHeaders, id, maxAgeSeconds
                        rule: "[dyn(self)].all(fields, fields.all(name, name in ['allowedHeaders', 'allowedMethods', 'allowedOrigins', 'exposeHeaders', 'id', 'maxAgeSeconds']))"
                    maxItems: 100
                    type: array
                  forceDestroy:
                    description: >-
                      Whether deleting the resource deletes the bucket's objects too. Without this, a
                      bucket that holds objects cannot be deleted.
                    type: boolean
                  lifecycleRules:
                    description: When objects and unfinished uploads are deleted.
                    items:
                      properties:
                        abortIncompleteMultipartUpload:
                          description: When unfinished uploads are given up.
                          properties:
                            daysAfterInitiation:
                              description: Gives up each upload this many days after it was begun.
                              format: int32
                              minimum: 1
                              type: integer
                          required:
                          - daysAfterInitiation
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                          x-kubernetes-validations:
                          - message: has an unknown field; the fields here are daysAfterInitiation
                            rule: "[dyn(self)].all(fields, fields.all(name, name in ['daysAfterInitiation']))"
                        expiration:
                          description: When the objects are deleted. Garage applies this once a day.
                          properties:
                            date:
                              description: Deletes the objects from this day on, such as `2030-01-01`.
                              pattern: ^[0-9]{4}-[0-9]{2}-[0-9]{2}(T00:00:00Z)?$
                              type: string
                            days:
                              description: >-
                                Deletes each object this many days after it was written. 0 is refused, because
                                Garage would delete everything.
                              format: int32
                              minimum: 1
                              type: integer
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                          x-kubernetes-validations:
                          - message: give either days or date
                            rule: has(self.days) != has(self.date)
                          - message: has an unknown field; the fields here are date, days
                            rule: "[dyn(self)].all(fields, fields.all(name, name in ['date', 'days']))"
                        filter:
                          description: >-
                            Which objects the rule covers. A rule with neither `filter` nor `prefix` covers
                            every object. Garage cannot filter by tag.
                          properties:
                            and:
                              description: >-
                                S3's spelling for several conditions. An object must meet all conditions,
                                whether they stand here or directly in `filter`.
                              properties:
                                objectSizeGreaterThan:
                                  description: Objects of more bytes than this.
                                  format: int64
                                  maximum: 9007199254740991
                                  minimum: 0
                                  type: integer
                                objectSizeLessThan:
                                  description: Objects of fewer bytes than this.
                                  format: int64
                                  maximum: 9007199254740991
                                  minimum: 1
                                  type: integer
                                prefix:
                                  description: Keys that start with this.
                                  type: string
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                              x-kubernetes-validations:
                              - message: >-
                                  has an unknown field; the fields here are objectSizeGreaterThan,
                                  objectSizeLessThan, prefix
                                rule: "[dyn(self)].all(fields, fields.all(name, name in ['objectSizeGreaterThan', 'objectSizeLessThan', 'prefix']))"
                            objectSizeGreaterThan:
                              description: Objects of more bytes than this.
                              format: int64
                              maximum: 9007199254740991
                              minimum: 0
                              type: integer
                            objectSizeLessThan:
                              description: Objects of fewer bytes than this.
                              format: int64
                              maximum: 9007199254740991
                              minimum: 1
                              type: integer
                            prefix:
                              description: Keys that start with this.
                              type: string
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                          x-kubernetes-validations:
                          - message: and must stand alone in filter; move the other conditions into it
                            rule: "!has(self.and) || !(has(self.prefix) || has(self.objectSizeGreaterThan) || has(self.objectSizeLessThan))"
                          - message: >-
                              has an unknown field; the fields here are and, objectSizeGreaterThan,
                              objectSizeLessThan, prefix
                            rule: "[dyn(self)].all(fields, fields.all(name, name in ['and', 'objectSizeGreaterThan', 'objectSizeLessThan', 'prefix']))"
                        id:
                          description: A label for the rule.
                          type: string
                        prefix:
                          description: S3's older spelling of `filter.prefix`.
                          type: string
                        status:
                          description: Whether the rule applies. The default is `Enabled`.
                          enum:
                          - Enabled
                          - Disabled
                          type: string
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      x-kubernetes-validations:
                      - message: a rule needs expiration or abortIncompleteMultipartUpload
                        rule: has(self.expiration) || has(self.abortIncompleteMultipartUpload)
                      - message: give either prefix or filter; to combine them, move prefix into filter
                        rule: "!has(self.prefix) || !(has(self.filter))"
                      - message: >-
                          has an unknown field; the fields here are abortIncompleteMultipartUpload,
                          expiration, filter, id, prefix, status
                        rule: "[dyn(self)].all(fields, fields.all(name, name in ['abortIncompleteMultipartUpload', 'expiration', 'filter', 'id', 'prefix', 'status']))"
                    maxItems: 1000
                    type: array
                  nameOverride:
                    description: >-
                      The bucket's exact name, in place of `<name>-<tag>`. If a bucket already has
                      this name, the resource does not take it over.
                    maxLength: 63
                    pattern: ^[a-z0-9][a-z0-9.-]{1,61}[a-z0-9]$
                    type: string
                    x-kubernetes-validations:
                    - message: >-
                        a bucket name may not be an IP address, have a label that starts with xn--, or
                        end in -s3alias
                      rule: "!self.matches('^[0-9]+([.][0-9]+){3}$|(^|[.])xn--|-s3alias$')"
                  quotas:
                    description: Limits on what the bucket holds.
                    nullable: true
                    properties:
                      maxObjects:
                        description: The maximum number of objects.
                        format: int64
                        maximum: 9007199254740991
                        minimum: 0
                        type: integer
                      maxSize:
                        description: "The maximum size in bytes: a number, or a quantity such as `1.5Gi`."
                        maxLength: 32
                        maximum: 9007199254740991
                        minimum: 0
                        pattern: ^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[kMGTPE]|[eE]\+?[0-9]{1,2})?$
                        x-kubernetes-int-or-string: true
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    x-kubernetes-validations:
                    - message: has an unknown field; the fields here are maxObjects, maxSize
                      rule: "[dyn(self)].all(fields, fields.all(name, name in ['maxObjects', 'maxSize']))"
                  website:
                    description: Serves the bucket as a website.
                    nullable: true
                    properties:
                      enabled:
                        description: Whether anyone may read the objects through Garage's web endpoint.
                        type: boolean
                      errorDocument:
                        description: The object that is served in place of a missing one.
                        maxLength: 1024
                        minLength: 1
                        type: string
                      indexDocument:
                        description: The object that a directory's path serves. The default is `index.html`.
                        maxLength: 1024
                        minLength: 1
                        type: string
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    x-kubernetes-validations:
                    - message: has an unknown field; the fields here are enabled, errorDocument, indexDocument
                      rule: "[dyn(self)].all(fields, fields.all(name, name in ['enabled', 'errorDocument', 'indexDocument']))"
                type: object
                x-kubernetes-preserve-unknown-fields: true
                x-kubernetes-validations:
                - message: nameOverride cannot be changed, added or removed; make a new resource
                  rule: "has(self.nameOverride) ? has(oldSelf.nameOverride) && self.nameOverride == oldSelf.nameOverride : !has(oldSelf.nameOverride)"
                - message: >-
                    has an unknown field; the fields here are corsRules, forceDestroy,
                    lifecycleRules, nameOverride, quotas, website
                  rule: "[dyn(self)].all(fields, fields.all(name, name in ['corsRules', 'forceDestroy', 'lifecycleRules', 'nameOverride', 'quotas', 'website']))"
              initProvider:
                description: >-
                  Values that apply at creation only. `forProvider` wins, and later differences
                  are not drift.
                properties:
                  corsRules:
                    description: Which web pages may use the bucket. The first rule that matches applies.
                    items:
                      properties:
                        allowedHeaders:
                          description: The request headers that a browser may send.
                          items:
                            type: string
                          type: array
                        allowedMethods:
                          description: The HTTP methods that those pages may use, such as `GET` and `PUT`.
                          items:
                            pattern: ^(GET|HEAD|PUT|POST|DELETE|OPTIONS|\*)$
                            type: string
                          minItems: 1
                          type: array
                        allowedOrigins:
                          description: >-
                            The origins of the pages that may send requests, such as `https://example.com`,
                            or `*` for all.
                          items:
                            type: string
                          minItems: 1
                          type: array
                        exposeHeaders:
                          description: The response headers that scripts may read.
                          items:
                            type: string
                          type: array
                        id:
                          description: A label for the rule.
                          type: string
                        maxAgeSeconds:
                          description: How long a browser may keep the answer.
                          format: int32
                          minimum: 0
                          type: integer
                      required:
                      - allowedOrigins
                      - allowedMethods
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      x-kubernetes-validations:
                      - message: >-
                          has an unknown field; the fields here are allowedHeaders, allowedMethods,
                          allowedOrigins, exposeHeaders, id, maxAgeSeconds
                        rule: "[dyn(self)].all(fields, fields.all(name, name in ['allowedHeaders', 'allowedMethods', 'allowedOrigins', 'exposeHeaders', 'id', 'maxAgeSeconds']))"
                    maxItems: 100
                    type: array
                  lifecycleRules:
                    description: When objects and unfinished uploads are deleted.
                    items:
                      properties:
                        abortIncompleteMultipartUpload:
                          description: When unfinished uploads are given up.
                          properties:
                            daysAfterInitiation:
                              description: Gives up each upload this many days after it was begun.
                              format: int32
                              minimum: 1
                              type: integer
                          required:
                          - daysAfterInitiation
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                          x-kubernetes-validations:
                          - message: has an unknown field; the fields here are daysAfterInitiation
                            rule: "[dyn(self)].all(fields, fields.all(name, name in ['daysAfterInitiation']))"
                        expiration:
                          description: When the objects are deleted. Garage applies this once a day.
                          properties:
                            date:
                              description: Deletes the objects from this day on, such as `2030-01-01`.
                              pattern: ^[0-9]{4}-[0-9]{2}-[0-9]{2}(T00:00:00Z)?$
                              type: string
                            days:
                              description: >-
                                Deletes each object this many days after it was written. 0 is refused, because
                                Garage would delete everything.
                              format: int32
                              minimum: 1
                              type: integer
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                          x-kubernetes-validations:
                          - message: give either days or date
                            rule: has(self.days) != has(self.date)
                          - message: has an unknown field; the fields here are date, days
                            rule: "[dyn(self)].all(fields, fields.all(name, name in ['date', 'days']))"
                        filter:
                          description: >-
                            Which objects the rule covers. A rule with neither `filter` nor `prefix` covers
                            every object. Garage cannot filter by tag.
                          properties:
                            and:
                              description: >-
                                S3's spelling for several conditions. An object must meet all conditions,
                                whether they stand here or directly in `filter`.
                              properties:
                                objectSizeGreaterThan:
                                  description: Objects of more bytes than this.
                                  format: int64
                                  maximum: 9007199254740991
                                  minimum: 0
                                  type: integer
                                objectSizeLessThan:
                                  description: Objects of fewer bytes than this.
                                  format: int64
                                  maximum: 9007199254740991
                                  minimum: 1
                                  type: integer
                                prefix:
                                  description: Keys that start with this.
                                  type: string
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                              x-kubernetes-validations:
                              - message: >-
                                  has an unknown field; the fields here are objectSizeGreaterThan,
                                  objectSizeLessThan, prefix
                                rule: "[dyn(self)].all(fields, fields.all(name, name in ['objectSizeGreaterThan', 'objectSizeLessThan', 'prefix']))"
                            objectSizeGreaterThan:
                              description: Objects of more bytes than this.
                              format: int64
                              maximum: 9007199254740991
                              minimum: 0
                              type: integer
                            objectSizeLessThan:
                              description: Objects of fewer bytes than this.
                              format: int64
                              maximum: 9007199254740991
                              minimum: 1
                              type: integer
                            prefix:
                              description: Keys that start with this.
                              type: string
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                          x-kubernetes-validations:
                          - message: and must stand alone in filter; move the other conditions into it
                            rule: "!has(self.and) || !(has(self.prefix) || has(self.objectSizeGreaterThan) || has(self.objectSizeLessThan))"
                          - message: >-
                              has an unknown field; the fields here are and, objectSizeGreaterThan,
                              objectSizeLessThan, prefix
                            rule: "[dyn(self)].all(fields, fields.all(name, name in ['and', 'objectSizeGreaterThan', 'objectSizeLessThan', 'prefix']))"
                        id:
                          description: A label for the rule.
                          type: string
                        prefix:
                          description: S3's older spelling of `filter.prefix`.
                          type: string
                        status:
                          description: Whether the rule applies. The default is `Enabled`.
                          enum:
                          - Enabled
                          - Disabled
                          type: string
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      x-kubernetes-validations:
                      - message: a rule needs expiration or abortIncompleteMultipartUpload
                        rule: has(self.expiration) || has(self.abortIncompleteMultipartUpload)
                      - message: give either prefix or filter; to combine them, move prefix into filter
                        rule: "!has(self.prefix) || !(has(self.filter))"
                      - message: >-
                          has an unknown field; the fields here are abortIncompleteMultipartUpload,
                          expiration, filter, id, prefix, status
                        rule: "[dyn(self)].all(fields, fields.all(name, name in ['abortIncompleteMultipartUpload', 'expiration', 'filter', 'id', 'prefix', 'status']))"
                    maxItems: 1000
                    type: array
                  nameOverride:
                    description: >-
                      The bucket's exact name, in place of `<name>-<tag>`. If a bucket already has
                      this name, the resource does not take it over.
                    maxLength: 63
                    pattern: ^[a-z0-9][a-z0-9.-]{1,61}[a-z0-9]$
                    type: string
                    x-kubernetes-validations:
                    - message: >-
                        a bucket name may not be an IP address, have a label that starts with xn--, or
                        end in -s3alias
                      rule: "!self.matches('^[0-9]+([.][0-9]+){3}$|(^|[.])xn--|-s3alias$')"
                  quotas:
                    description: Limits on what the bucket holds.
                    properties:
                      maxObjects:
                        description: The maximum number of objects.
                        format: int64
                        maximum: 9007199254740991
                        minimum: 0
                        type: integer
                      maxSize:
                        description: "The maximum size in bytes: a number, or a quantity such as `1.5Gi`."
                        maxLength: 32
                        maximum: 9007199254740991
                        minimum: 0
                        pattern: ^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[kMGTPE]|[eE]\+?[0-9]{1,2})?$
                        x-kubernetes-int-or-string: true
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    x-kubernetes-validations:
                    - message: has an unknown field; the fields here are maxObjects, maxSize
                      rule: "[dyn(self)].all(fields, fields.all(name, name in ['maxObjects', 'maxSize']))"
                  website:
                    description: Serves the bucket as a website.
                    properties:
                      enabled:
                        description: Whether anyone may read the objects through Garage's web endpoint.
                        type: boolean
                      errorDocument:
                        description: The object that is served in place of a missing one.
                        maxLength: 1024
                        minLength: 1
                        type: string
                      indexDocument:
                        description: The object that a directory's path serves. The default is `index.html`.
                        maxLength: 1024
                        minLength: 1
                        type: string
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    x-kubernetes-validations:
                    - message: has an unknown field; the fields here are enabled, errorDocument, indexDocument
                      rule: "[dyn(self)].all(fields, fields.all(name, name in ['enabled', 'errorDocument', 'indexDocument']))"
                type: object
                x-kubernetes-preserve-unknown-fields: true
                x-kubernetes-validations:
                - message: >-
                    has an unknown field; the fields here are corsRules, lifecycleRules,
                    nameOverride, quotas, website
                  rule: "[dyn(self)].all(fields, fields.all(name, name in ['corsRules', 'lifecycleRules', 'nameOverride', 'quotas', 'website']))"
              keepDeleted:
                description: >-
                  How long the data is kept after this resource is deleted, such as `30d`. `0s`
                  deletes it at once. The default is the config's `keepDeleted`.
                maxLength: 32
                minLength: 2
                pattern: ^([0-9]{1,4}d)?([0-9]{1,5}h)?([0-9]{1,7}m)?([0-9]{1,9}s)?$
                type: string
              managementPolicies:
                default:
                - "*"
                description: >-
                  What the provider may do. Without `Delete`, the outside object outlives this
                  resource. An empty list pauses the resource.
                items:
                  enum:
                  - Observe
                  - Create
                  - Update
                  - Delete
                  - LateInitialize
                  - "*"
                  type: string
                type: array
              onVanished:
                description: What to do when an outside object that held data is gone. The default is `Halt`.
                enum:
                - Halt
                - Recreate
                type: string
              providerConfigRef:
                default:
                  kind: ClusterProviderConfig
                  name: default
                description: The config that says where the back end is and how to sign in.
                properties:
                  kind:
                    description: A `ProviderConfig` is looked up in the resource's own namespace.
                    enum:
                    - ProviderConfig
                    - ClusterProviderConfig
                    type: string
                  name:
                    description: The config's name.
                    type: string
                required:
                - kind
                - name
                type: object
                x-kubernetes-preserve-unknown-fields: true
                x-kubernetes-validations:
                - message: >-
                    has an unknown field; the fields here are kind, name, and there is no
                    providerConfigRef.namespace
                  rule: "[dyn(self)].all(fields, fields.all(name, name in ['kind', 'name']))"
              writeConnectionSecretToRef:
                description: The Secret, in this namespace, that receives the connection details.
                properties:
                  name:
                    description: The name of an object in this namespace.
                    maxLength: 253
                    pattern: ^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$
                    type: string
                required:
                - name
                type: object
                x-kubernetes-preserve-unknown-fields: true
                x-kubernetes-validations:
                - message: >-
                    has an unknown field; the fields here are name, and there is no
                    writeConnectionSecretToRef.namespace
                  rule: "[dyn(self)].all(fields, fields.all(name, name in ['name']))"
            type: object
            x-kubernetes-preserve-unknown-fields: true
            x-kubernetes-validations:
            - message: >-
                has an unknown field; the fields here are connectionSecretTemplate,
                forProvider, initProvider, keepDeleted, managementPolicies, onVanished, providerConfigRef,
                writeConnectionSecretToRef
              rule: "[dyn(self)].all(fields, fields.all(name, name in ['connectionSecretTemplate', 'forProvider', 'initProvider', 'keepDeleted', 'managementPolicies', 'onVanished', 'providerConfigRef', 'writeConnectionSecretToRef']))"
          status:
            default:
              observedGeneration: -1
            description: What was last observed.
            properties:
              atProvider:
                description: "The outside object: every settable field, and those that can only be observed."
                properties:
                  bytes:
                    description: How many bytes the bucket holds.
                    type: integer
                  corsRules:
                    description: Which web pages may use the bucket. The first rule that matches applies.
                    items:
                      properties:
                        allowedHeaders:
                          description: The request headers that a browser may send.
                          items:
                            type: string
                          type: array
                        allowedMethods:
                          description: The HTTP methods that those pages may use, such as `GET` and `PUT`.
                          items:
                            type: string
                          type: array
                        allowedOrigins:
                          description: >-
                            The origins of the pages that may send requests, such as `https://example.com`,
                            or `*` for all.
                          items:
                            type: string
                          type: array
                        exposeHeaders:
                          description: The response headers that scripts may read.
                          items:
                            type: string
                          type: array
                        id:
                          description: A label for the rule.
                          type: string
                        maxAgeSeconds:
                          description: How long a browser may keep the answer.
                          type: integer
                      type: object
                    type: array
                  globalAliases:
                    description: All of the bucket's names. One of them is the ownership mark.
                    items:
                      type: string
                    type: array
                  id:
                    description: Garage's id for the bucket.
                    type: string
                  lifecycleRules:
                    description: When objects and unfinished uploads are deleted.
                    items:
                      properties:
                        abortIncompleteMultipartUpload:
                          description: When unfinished uploads are given up.
                          properties:
                            daysAfterInitiation:
                              description: Gives up each upload this many days after it was begun.
                              type: integer
                          type: object
                        expiration:
                          description: When the objects are deleted. Garage applies this once a day.
                          properties:
                            date:
                              description: Deletes the objects from this day on, such as `2030-01-01`.
                              type: string
                            days:
                              description: >-
                                Deletes each object this many days after it was written. 0 is refused, because
                                Garage would delete everything.
                              type: integer
                          type: object
                        filter:
                          description: >-
                            Which objects the rule covers. A rule with neither `filter` nor `prefix` covers
                            every object. Garage cannot filter by tag.
                          properties:
                            and:
                              description: >-
                                S3's spelling for several conditions. An object must meet all conditions,
                                whether they stand here or directly in `filter`.
                              properties:
                                objectSizeGreaterThan:
                                  description: Objects of more bytes than this.
                                  type: integer
                                objectSizeLessThan:
                                  description: Objects of fewer bytes than this.
                                  type: integer
                                prefix:
                                  description: Keys that start with this.
                                  type: string
                              type: object
                            objectSizeGreaterThan:
                              description: Objects of more bytes than this.
                              type: integer
                            objectSizeLessThan:
                              description: Objects of fewer bytes than this.
                              type: integer
                            prefix:
                              description: Keys that start with this.
                              type: string
                          type: object
                        id:
                          description: A label for the rule.
                          type: string
                        prefix:
                          description: S3's older spelling of `filter.prefix`.
                          type: string
                        status:
                          description: Whether the rule applies. The default is `Enabled`.
                          type: string
                      type: object
                    type: array
                  name:
                    description: The name to use in S3 calls.
                    type: string
                  nameOverride:
                    description: >-
                      The bucket's exact name, in place of `<name>-<tag>`. If a bucket already has
                      this name, the resource does not take it over.
                    type: string
                  objects:
                    description: >-
                      How many objects the bucket holds. In a large fleet, this and the next two may
                      be an hour behind the metrics.
                    type: integer
                  quotas:
                    description: Limits on what the bucket holds.
                    properties:
                      maxObjects:
                        description: The maximum number of objects.
                        type: integer
                      maxSize:
                        description: "The maximum size in bytes: a number, or a quantity such as `1.5Gi`."
                        x-kubernetes-int-or-string: true
                    type: object
                  unfinishedUploads:
                    description: How many uploads were begun and not finished.
                    type: integer
                  unmarkedKeys:
                    description: >-
                      The keys that have a right to the bucket and were not made or adopted by an
                      AccessKey. It may be 12 hours behind `stowage access`.
                    items:
                      type: string
                    type: array
                  website:
                    description: Serves the bucket as a website.
                    properties:
                      enabled:
                        description: Whether anyone may read the objects through Garage's web endpoint.
                        type: boolean
                      errorDocument:
                        description: The object that is served in place of a missing one.
                        type: string
                      indexDocument:
                        description: The object that a directory's path serves. The default is `index.html`.
                        type: string
                    type: object
                type: object
              bornOpen:
                description: >-
                  What opens the data without the spec's asking, and has since the object was
                  made. It does not count as drift.
                items:
                  type: string
                type: array
              brake:
                description: Updates that did not take.
                properties:
                  carried:
                    description: The paths that the running update carries.
                    items:
                      type: string
                    type: array
                  failure:
                    description: Why the last operation failed.
                    type: string
                  misses:
                    additionalProperties:
                      maximum: 255
                      minimum: 0
                      type: integer
                    description: How many finished updates each path has outlived.
                    type: object
                  spec:
                    default: ""
                    description: A digest of the `forProvider` that this record is about.
                    type: string
                type: object
              conditions:
                description: "`Ready` says whether it can be used, and `Synced` whether the spec is being honoured. `AccessVerified` appears, as false, while somebody may have a way in that the provider cannot check or end."
                items:
                  properties:
                    lastTransitionTime:
                      description: When the status last changed.
                      format: date-time
                      type: string
                    message:
                      description: The reason in full, with the remedy.
                      type: string
                    observedGeneration:
                      description: The generation of the spec that this is about.
                      format: int64
                      type: integer
                    reason:
                      description: The reason for the status, in one word.
                      type: string
                    status:
                      description: "`True`, `False` or `Unknown`."
                      type: string
                    type:
                      description: What the condition is about.
                      type: string
                  required:
                  - type
                  - status
                  - reason
                  - lastTransitionTime
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              connectionSecrets:
                description: >-
                  The names of its connection Secret, oldest first. There is more than one only
                  during a rename.
                items:
                  type: string
                type: array
              createPending:
                description: >-
                  It was found absent under a config with limits, and has not been whole since.
                  Only then is what exists given their defaults and judged as a whole.
                type: boolean
              drift:
                description: Differences from the spec that are being left as they are.
                items:
                  type: string
                type: array
              filledValues:
                additionalProperties:
                  type: string
                description: What late-init has put at a managed path, as JSON. A replace does not remove it.
                type: object
              fingerprint:
                description: >-
                  A digest of the outside object as it was when last in sync. After a restart,
                  the first list is held against it.
                type: string
              inForce:
                additionalProperties:
                  type: string
                description: >-
                  The value in force, as JSON, of each limited field that only steers the
                  provider. An edit that is over the limit leaves it so.
                type: object
              lastHandledReconcileAt:
                description: The last value of `crossplane.io/reconcile-requested-at` that was acted on.
                type: string
              lastHandledRecreate:
                description: The last value of `stowage.crossplane.io/recreate` that was used up.
                type: string
              lastSeen:
                description: >-
                  Where the outside object was last seen. If it is not found, this decides
                  whether it is made again.
                properties:
                  backend:
                    description: The back end's address. Unset if an older release saw it.
                    type: string
                  holdsData:
                    description: Whether it held data, so that a new one would not replace it.
                    type: boolean
                  name:
                    description: Its external name.
                    type: string
                  parent:
                    description: The names of what it lives in or refers to.
                    type: string
                  unfinished:
                    description: Whether its creation has yet to be seen to end.
                    type: boolean
                type: object
              managedPaths:
                description: >-
                  The map keys, lists and clearable fields that the spec has held. One that
                  leaves the spec is removed outside.
                items:
                  type: string
                type: array
              mayHaveGuests:
                description: Another namespace has been admitted, and may not have been shut out yet.
                type: boolean
              observedAnnotations:
                description: A digest of the annotations that this status answers.
                type: string
              observedGeneration:
                description: The generation of the spec that this status answers.
                format: int64
                type: integer
              operation:
                description: The back end's operation that is still running.
                type: string
              references:
                additionalProperties:
                  properties:
                    namespace:
                      description: The namespace whose mark the outside object must carry.
                      type: string
                    resource:
                      description: The name of the target's resource, for a reference that may be changed.
                      type: string
                    value:
                      description: The target's external name.
                      type: string
                  required:
                  - value
                  - namespace
                  type: object
                description: What each reference last resolved to.
                type: object
              savedAnnotations:
                additionalProperties:
                  type: string
                description: >-
                  A copy of the annotations that the provider relies on. It puts them back after
                  a `kubectl replace`.
                type: object
            type: object
        required:
        - spec
        type: object
        x-kubernetes-preserve-unknown-fields: true
        x-kubernetes-validations:
        - message: >-
            has an unknown field; the fields here are apiVersion, kind, metadata, spec,
            status
          rule: "[dyn(self)].all(fields, fields.all(name, name in ['apiVersion', 'kind', 'metadata', 'spec', 'status']))"
    served: true
    storage: true
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: accesskeys.garage.stowage.m.crossplane.io
spec:
  group: garage.stowage.m.crossplane.io
  names:
    categories:
    - crossplane
    - managed
    - stowage
    kind: AccessKey
    plural: accesskeys
    shortNames:
    - stkey
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=='Ready')].status
      name: READY
      type: string
    - jsonPath: .status.conditions[?(@.type=='Synced')].status
      name: SYNCED
      type: string
    - jsonPath: .metadata.annotations.crossplane\.io/external-name
      name: EXTERNAL-NAME
      type: string
    - jsonPath: .status.conditions[?(@.type=='Synced')].reason
      name: REASON
      priority: 1
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: AGE
      type: date
    name: v1beta1
    schema:
      openAPIV3Schema:
        description: An S3 key in Garage. It can do nothing until a BucketAccess grants it a bucket.
        properties:
          spec:
            default: {}
            description: What should exist outside, and how far the provider may go to make it so.
            properties:
              connectionSecretTemplate:
                description: Labels, annotations and further keys for the connection Secret.
                properties:
                  annotations:
                    additionalProperties:
                      type: string
                    description: Annotations for the Secret.
                    type: object
                  data:
                    additionalProperties:
                      type: string
                    description: >-
                      Further keys. `${name}` stands for one of the kind's own keys, and `$$` for a
                      dollar sign. After the name and a vertical bar, `url` escapes the value for a URL,
                      and `json` quotes it for JSON or YAML.
                    type: object
                  labels:
                    additionalProperties:
                      type: string
                    description: Labels for the Secret.
                    type: object
                type: object
                x-kubernetes-preserve-unknown-fields: true
                x-kubernetes-validations:
                - message: has an unknown field; the fields here are annotations, data, labels
                  rule: "[dyn(self)].all(fields, fields.all(name, name in ['annotations', 'data', 'labels']))"
              forProvider:
                default: {}
                description: The desired state. The provider does not enforce a field that is unset.
                properties:
                  allowCreateBucket:
                    description: >-
                      Whether the key may make buckets through S3. Such buckets have no quota, and no
                      Bucket resource manages them.
                    type: boolean
                  expiration:
                    description: When the key stops working, in RFC 3339.
                    format: date-time
                    type: string
                  rotation:
                    description: >-
                      Replaces the key with a new one at a given age, or when the annotation
                      `stowage.crossplane.io/rotate` takes a new value.
                    properties:
                      every:
                        description: The age at which the key or password is replaced, such as `90d` or `720h`.
                        minLength: 2
                        pattern: ^([0-9]{1,4}d)?([0-9]{1,5}h)?([0-9]{1,7}m)?([0-9]{1,9}s)?$
                        type: string
                      overlap:
                        description: >-
                          How long the old key or password keeps working after the Secrets have the new
                          one. The default is `1h`. After a leak, use `0s`.
                        minLength: 2
                        pattern: ^([0-9]{1,4}d)?([0-9]{1,5}h)?([0-9]{1,7}m)?([0-9]{1,9}s)?$
                        type: string
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    x-kubernetes-validations:
                    - message: has an unknown field; the fields here are every, overlap
                      rule: "[dyn(self)].all(fields, fields.all(name, name in ['every', 'overlap']))"
                type: object
                x-kubernetes-preserve-unknown-fields: true
                x-kubernetes-validations:
                - message: >-
                    has an unknown field; the fields here are allowCreateBucket, expiration,
                    rotation
                  rule: "[dyn(self)].all(fields, fields.all(name, name in ['allowCreateBucket', 'expiration', 'rotation']))"
              initProvider:
                description: >-
                  Values that apply at creation only. `forProvider` wins, and later differences
                  are not drift.
                properties:
                  allowCreateBucket:
                    description: >-
                      Whether the key may make buckets through S3. Such buckets have no quota, and no
                      Bucket resource manages them.
                    type: boolean
                  expiration:
                    description: When the key stops working, in RFC 3339.
                    format: date-time
                    type: string
                type: object
                x-kubernetes-preserve-unknown-fields: true
                x-kubernetes-validations:
                - message: has an unknown field; the fields here are allowCreateBucket, expiration
                  rule: "[dyn(self)].all(fields, fields.all(name, name in ['allowCreateBucket', 'expiration']))"
              managementPolicies:
                default:
                - "*"
                description: >-
                  What the provider may do. Without `Delete`, the outside object outlives this
                  resource. An empty list pauses the resource.
                items:
                  enum:
                  - Observe
                  - Create
                  - Update
                  - Delete
                  - LateInitialize
                  - "*"
                  type: string
                type: array
              onVanished:
                description: What to do when an outside object that held data is gone. The default is `Halt`.
                enum:
                - Halt
                - Recreate
                type: string
              providerConfigRef:
                default:
                  kind: ClusterProviderConfig
                  name: default
                description: The config that says where the back end is and how to sign in.
                properties:
                  kind:
                    description: A `ProviderConfig` is looked up in the resource's own namespace.
                    enum:
                    - ProviderConfig
                    - ClusterProviderConfig
                    type: string
                  name:
                    description: The config's name.
                    type: string
                required:
                - kind
                - name
                type: object
                x-kubernetes-preserve-unknown-fields: true
                x-kubernetes-validations:
                - message: >-
                    has an unknown field; the fields here are kind, name, and there is no
                    providerConfigRef.namespace
                  rule: "[dyn(self)].all(fields, fields.all(name, name in ['kind', 'name']))"
              writeConnectionSecretToRef:
                description: The Secret, in this namespace, that receives the connection details.
                properties:
                  name:
                    description: The name of an object in this namespace.
                    maxLength: 253
                    pattern: ^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$
                    type: string
                required:
                - name
                type: object
                x-kubernetes-preserve-unknown-fields: true
                x-kubernetes-validations:
                - message: >-
                    has an unknown field; the fields here are name, and there is no
                    writeConnectionSecretToRef.namespace
                  rule: "[dyn(self)].all(fields, fields.all(name, name in ['name']))"
            type: object
            x-kubernetes-preserve-unknown-fields: true
            x-kubernetes-validations:
            - message: >-
                has an unknown field; the fields here are connectionSecretTemplate,
                forProvider, initProvider, managementPolicies, onVanished, providerConfigRef,
                writeConnectionSecretToRef
              rule: "[dyn(self)].all(fields, fields.all(name, name in ['connectionSecretTemplate', 'forProvider', 'initProvider', 'managementPolicies', 'onVanished', 'providerConfigRef', 'writeConnectionSecretToRef']))"
          status:
            default:
              observedGeneration: -1
            description: What was last observed.
            properties:
              atProvider:
                description: "The outside object: every settable field, and those that can only be observed."
                properties:
                  accessKeyId:
                    description: The id of the key that the Secrets hold.
                    type: string
                  allowCreateBucket:
                    description: >-
                      Whether the key may make buckets through S3. Such buckets have no quota, and no
                      Bucket resource manages them.
                    type: boolean
                  created:
                    description: When that key was made.
                    type: string
                  expiration:
                    description: When the key stops working, in RFC 3339.
                    type: string
                  expired:
                    description: Whether the key's expiration has passed.
                    type: boolean
                  previousAccessKeyId:
                    description: During an overlap, the id of the old key, which still works.
                    type: string
                type: object
              bornOpen:
                description: >-
                  What opens the data without the spec's asking, and has since the object was
                  made. It does not count as drift.
                items:
                  type: string
                type: array
              brake:
                description: Updates that did not take.
                properties:
                  carried:
                    description: The paths that the running update carries.
                    items:
                      type: string
                    type: array
                  failure:
                    description: Why the last operation failed.
                    type: string
                  misses:
                    additionalProperties:
                      maximum: 255
                      minimum: 0
                      type: integer
                    description: How many finished updates each path has outlived.
                    type: object
                  spec:
                    default: ""
                    description: A digest of the `forProvider` that this record is about.
                    type: string
                type: object
              conditions:
                description: "`Ready` says whether it can be used, and `Synced` whether the spec is being honoured. `AccessVerified` appears, as false, while somebody may have a way in that the provider cannot check or end."
                items:
                  properties:
                    lastTransitionTime:
                      description: When the status last changed.
                      format: date-time
                      type: string
                    message:
                      description: The reason in full, with the remedy.
                      type: string
                    observedGeneration:
                      description: The generation of the spec that this is about.
                      format: int64
                      type: integer
                    reason:
                      description: The reason for the status, in one word.
                      type: string
                    status:
                      description: "`True`, `False` or `Unknown`."
                      type: string
                    type:
                      description: What the condition is about.
                      type: string
                  required:
                  - type
                  - status
                  - reason
                  - lastTransitionTime
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              connectionSecrets:
                description: >-
                  The names of its connection Secret, oldest first. There is more than one only
                  during a rename.
                items:
                  type: string
                type: array
              createPending:
                description: >-
                  It was found absent under a config with limits, and has not been whole since.
                  Only then is what exists given their defaults and judged as a whole.
                type: boolean
              drift:
                description: Differences from the spec that are being left as they are.
                items:
                  type: string
                type: array
              filledValues:
                additionalProperties:
                  type: string
                description: What late-init has put at a managed path, as JSON. A replace does not remove it.
                type: object
              fingerprint:
                description: >-
                  A digest of the outside object as it was when last in sync. After a restart,
                  the first list is held against it.
                type: string
              inForce:
                additionalProperties:
                  type: string
                description: >-
                  The value in force, as JSON, of each limited field that only steers the
                  provider. An edit that is over the limit leaves it so.
                type: object
              lastHandledReconcileAt:
                description: The last value of `crossplane.io/reconcile-requested-at` that was acted on.
                type: string
              lastHandledRecreate:
                description: The last value of `stowage.crossplane.io/recreate` that was used up.
                type: string
              lastSeen:
                description: >-
                  Where the outside object was last seen. If it is not found, this decides
                  whether it is made again.
                properties:
                  backend:
                    description: The back end's address. Unset if an older release saw it.
                    type: string
                  holdsData:
                    description: Whether it held data, so that a new one would not replace it.
                    type: boolean
                  name:
                    description: Its external name.
                    type: string
                  parent:
                    description: The names of what it lives in or refers to.
                    type: string
                  unfinished:
                    description: Whether its creation has yet to be seen to end.
                    type: boolean
                type: object
              managedPaths:
                description: >-
                  The map keys, lists and clearable fields that the spec has held. One that
                  leaves the spec is removed outside.
                items:
                  type: string
                type: array
              mayHaveGuests:
                description: Another namespace has been admitted, and may not have been shut out yet.
                type: boolean
              observedAnnotations:
                description: A digest of the annotations that this status answers.
                type: string
              observedGeneration:
                description: The generation of the spec that this status answers.
                format: int64
                type: integer
              operation:
                description: The back end's operation that is still running.
                type: string
              references:
                additionalProperties:
                  properties:
                    namespace:
                      description: The namespace whose mark the outside object must carry.
                      type: string
                    resource:
                      description: The name of the target's resource, for a reference that may be changed.
                      type: string
                    value:
                      description: The target's external name.
                      type: string
                  required:
                  - value
                  - namespace
                  type: object
                description: What each reference last resolved to.
                type: object
              savedAnnotations:
                additionalProperties:
                  type: string
                description: >-
                  A copy of the annotations that the provider relies on. It puts them back after
                  a `kubectl replace`.
                type: object
            type: object
        required:
        - spec
        type: object
        x-kubernetes-preserve-unknown-fields: true
        x-kubernetes-validations:
        - message: >-
            has an unknown field; the fields here are apiVersion, kind, metadata, spec,
            status
          rule: "[dyn(self)].all(fields, fields.all(name, name in ['apiVersion', 'kind', 'metadata', 'spec', 'status']))"
    served: true
    storage: true
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: bucketaccesses.garage.stowage.m.crossplane.io
spec:
  group: garage.stowage.m.crossplane.io
  names:
    categories:
    - crossplane
    - managed
    - stowage
    kind: BucketAccess
    plural: bucketaccesses
    shortNames:
    - staccess
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=='Ready')].status
      name: READY
      type: string
    - jsonPath: .status.conditions[?(@.type=='Synced')].status
      name: SYNCED
      type: string
    - jsonPath: .metadata.annotations.crossplane\.io/external-name
      name: EXTERNAL-NAME
      type: string
    - jsonPath: .status.atProvider.bucket
      name: BUCKET
      type: string
    - jsonPath: .status.atProvider.accessKeyId
      name: KEY
      type: string
    - jsonPath: .status.atProvider.rights
      name: RIGHTS
      type: string
    - jsonPath: .status.conditions[?(@.type=='Synced')].reason
      name: REASON
      priority: 1
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: AGE
      type: date
    name: v1beta1
    schema:
      openAPIV3Schema:
        description: Lets one key use one bucket, and gives an app one Secret for both.
        properties:
          spec:
            description: What should exist outside, and how far the provider may go to make it so.
            properties:
              connectionSecretTemplate:
                description: Labels, annotations and further keys for the connection Secret.
                properties:
                  annotations:
                    additionalProperties:
                      type: string
                    description: Annotations for the Secret.
                    type: object
                  data:
                    additionalProperties:
                      type: string
                    description: >-
                      Further keys. `${name}` stands for one of the kind's own keys, and `$$` for a
                      dollar sign. After the name and a vertical bar, `url` escapes the value for a URL,
                      and `json` quotes it for JSON or YAML.
                    type: object
                  labels:
                    additionalProperties:
                      type: string
                    description: Labels for the Secret.
                    type: object
                type: object
                x-kubernetes-preserve-unknown-fields: true
                x-kubernetes-validations:
                - message: has an unknown field; the fields here are annotations, data, labels
                  rule: "[dyn(self)].all(fields, fields.all(name, name in ['annotations', 'data', 'labels']))"
              forProvider:
                description: The desired state. The provider does not enforce a field that is unset.
                properties:
                  accessKeyId:
                    description: >-
                      The key's id in Garage. With `accessKeyRef`, the Secret gets a rotated key at
                      once. With an id, it gets the key at the next poll.
                    maxLength: 128
                    minLength: 1
                    type: string
                  accessKeyRef:
                    description: The AccessKey, in this namespace.
                    properties:
                      name:
                        description: The target's name.
                        maxLength: 253
                        pattern: ^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$
                        type: string
                      namespace:
                        description: >-
                          The target's namespace, if it is another. The target's annotation
                          `stowage.crossplane.io/allowed-namespaces` must admit this resource's namespace.
                        maxLength: 63
                        pattern: ^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$
                        type: string
                    required:
                    - name
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    x-kubernetes-validations:
                    - message: has an unknown field; the fields here are name, namespace
                      rule: "[dyn(self)].all(fields, fields.all(name, name in ['name', 'namespace', '__namespace__']))"
                  accessKeySelector:
                    description: >-
                      Selects an AccessKey by its labels. The choice is made once, and is written to
                      `accessKeyRef`.
                    properties:
                      matchControllerRef:
                        description: Whether the target must have the same controller, such as a composite.
                        type: boolean
                      matchLabels:
                        additionalProperties:
                          type: string
                        description: Labels that the target must carry.
                        type: object
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    x-kubernetes-validations:
                    - message: has an unknown field; the fields here are matchControllerRef, matchLabels
                      rule: "[dyn(self)].all(fields, fields.all(name, name in ['matchControllerRef', 'matchLabels']))"
                  bucket:
                    description: >-
                      The bucket's name in Garage. Changing the name cuts the grant over to the other
                      bucket.
                    maxLength: 63
                    pattern: ^[a-z0-9][a-z0-9.-]{1,61}[a-z0-9]$
                    type: string
                  bucketRef:
                    description: "The Bucket. Changing the reference cuts the grant over: the Secret switches to the other bucket, and the key then loses the old one. No object is copied."
                    properties:
                      name:
                        description: The target's name.
                        maxLength: 253
                        pattern: ^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$
                        type: string
                      namespace:
                        description: >-
                          The target's namespace, if it is another. The target's annotation
                          `stowage.crossplane.io/allowed-namespaces` must admit this resource's namespace.
                        maxLength: 63
                        pattern: ^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$
                        type: string
                    required:
                    - name
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    x-kubernetes-validations:
                    - message: has an unknown field; the fields here are name, namespace
                      rule: "[dyn(self)].all(fields, fields.all(name, name in ['name', 'namespace', '__namespace__']))"
                  bucketSelector:
                    description: >-
                      Selects a Bucket by its labels. The choice is made once, and is written to
                      `bucketRef`.
                    properties:
                      matchControllerRef:
                        description: Whether the target must have the same controller, such as a composite.
                        type: boolean
                      matchLabels:
                        additionalProperties:
                          type: string
                        description: Labels that the target must carry.
                        type: object
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    x-kubernetes-validations:
                    - message: has an unknown field; the fields here are matchControllerRef, matchLabels
                      rule: "[dyn(self)].all(fields, fields.all(name, name in ['matchControllerRef', 'matchLabels']))"
                  localAlias:
                    description: >-
                      A name for the bucket that only this key knows. The Secret's `BUCKET_NAME` then
                      holds it.
                    maxLength: 63
                    pattern: ^[a-z0-9][a-z0-9.-]{1,61}[a-z0-9]$
                    type: string
                  permissions:
                    description: Exactly what the key may do. A permission that is left out is revoked.
                    properties:
                      owner:
                        description: >-
                          Set CORS and the website, and delete the bucket. This does not include `read`
                          or `write`, and cannot be granted on another namespace's bucket.
                        type: boolean
                      read:
                        description: List and get objects.
                        type: boolean
                      write:
                        description: Put and delete objects, and set lifecycle rules.
                        type: boolean
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    x-kubernetes-validations:
                    - message: >-
                        at least one of read, write and owner must be true; to revoke all, delete the
                        resource
                      rule: >-
                        has(self.read) && self.read || has(self.write) && self.write || has(self.owner)
                        && self.owner
                    - message: has an unknown field; the fields here are owner, read, write
                      rule: "[dyn(self)].all(fields, fields.all(name, name in ['owner', 'read', 'write']))"
                required:
                - permissions
                type: object
                x-kubernetes-preserve-unknown-fields: true
                x-kubernetes-validations:
                - message: accessKeyId and accessKeyRef cannot be changed; make a new resource
                  rule: >-
                    (!has(oldSelf.accessKeyId) || has(self.accessKeyId) && self.accessKeyId ==
                    oldSelf.accessKeyId) && (!has(oldSelf.accessKeyRef) || has(self.accessKeyRef) &&
                    self.accessKeyRef == oldSelf.accessKeyRef) && (has(oldSelf.accessKeyId) ||
                    !has(self.accessKeyId) || !has(oldSelf.accessKeyRef))
                - message: one of accessKeyId, accessKeyRef, accessKeySelector is required
                  rule: has(self.accessKeyId) || has(self.accessKeyRef) || has(self.accessKeySelector)
                - message: one of bucket, bucketRef, bucketSelector is required
                  rule: has(self.bucket) || has(self.bucketRef) || has(self.bucketSelector)
                - message: >-
                    has an unknown field; the fields here are accessKeyId, accessKeyRef,
                    accessKeySelector, bucket, bucketRef, bucketSelector, localAlias, permissions
                  rule: "[dyn(self)].all(fields, fields.all(name, name in ['accessKeyId', 'accessKeyRef', 'accessKeySelector', 'bucket', 'bucketRef', 'bucketSelector', 'localAlias', 'permissions']))"
              initProvider:
                description: >-
                  Values that apply at creation only. `forProvider` wins, and later differences
                  are not drift.
                properties:
                  localAlias:
                    description: >-
                      A name for the bucket that only this key knows. The Secret's `BUCKET_NAME` then
                      holds it.
                    maxLength: 63
                    pattern: ^[a-z0-9][a-z0-9.-]{1,61}[a-z0-9]$
                    type: string
                  permissions:
                    description: Exactly what the key may do. A permission that is left out is revoked.
                    properties:
                      owner:
                        description: >-
                          Set CORS and the website, and delete the bucket. This does not include `read`
                          or `write`, and cannot be granted on another namespace's bucket.
                        type: boolean
                      read:
                        description: List and get objects.
                        type: boolean
                      write:
                        description: Put and delete objects, and set lifecycle rules.
                        type: boolean
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    x-kubernetes-validations:
                    - message: >-
                        at least one of read, write and owner must be true; to revoke all, delete the
                        resource
                      rule: >-
                        has(self.read) && self.read || has(self.write) && self.write || has(self.owner)
                        && self.owner
                    - message: has an unknown field; the fields here are owner, read, write
                      rule: "[dyn(self)].all(fields, fields.all(name, name in ['owner', 'read', 'write']))"
                type: object
                x-kubernetes-preserve-unknown-fields: true
                x-kubernetes-validations:
                - message: has an unknown field; the fields here are localAlias, permissions
                  rule: "[dyn(self)].all(fields, fields.all(name, name in ['localAlias', 'permissions']))"
              managementPolicies:
                default:
                - "*"
                description: >-
                  What the provider may do. Without `Delete`, the outside object outlives this
                  resource. An empty list pauses the resource.
                items:
                  enum:
                  - Observe
                  - Create
                  - Update
                  - Delete
                  - LateInitialize
                  - "*"
                  type: string
                type: array
              onVanished:
                description: What to do when an outside object that held data is gone. The default is `Halt`.
                enum:
                - Halt
                - Recreate
                type: string
              providerConfigRef:
                default:
                  kind: ClusterProviderConfig
                  name: default
                description: The config that says where the back end is and how to sign in.
                properties:
                  kind:
                    description: A `ProviderConfig` is looked up in the resource's own namespace.
                    enum:
                    - ProviderConfig
                    - ClusterProviderConfig
                    type: string
                  name:
                    description: The config's name.
                    type: string
                required:
                - kind
                - name
                type: object
                x-kubernetes-preserve-unknown-fields: true
                x-kubernetes-validations:
                - message: >-
                    has an unknown field; the fields here are kind, name, and there is no
                    providerConfigRef.namespace
                  rule: "[dyn(self)].all(fields, fields.all(name, name in ['kind', 'name']))"
              writeConnectionSecretToRef:
                description: The Secret, in this namespace, that receives the connection details.
                properties:
                  name:
                    description: The name of an object in this namespace.
                    maxLength: 253
                    pattern: ^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$
                    type: string
                required:
                - name
                type: object
                x-kubernetes-preserve-unknown-fields: true
                x-kubernetes-validations:
                - message: >-
                    has an unknown field; the fields here are name, and there is no
                    writeConnectionSecretToRef.namespace
                  rule: "[dyn(self)].all(fields, fields.all(name, name in ['name']))"
            required:
            - forProvider
            type: object
            x-kubernetes-preserve-unknown-fields: true
            x-kubernetes-validations:
            - message: >-
                has an unknown field; the fields here are connectionSecretTemplate,
                forProvider, initProvider, managementPolicies, onVanished, providerConfigRef,
                writeConnectionSecretToRef
              rule: "[dyn(self)].all(fields, fields.all(name, name in ['connectionSecretTemplate', 'forProvider', 'initProvider', 'managementPolicies', 'onVanished', 'providerConfigRef', 'writeConnectionSecretToRef']))"
          status:
            default:
              observedGeneration: -1
            description: What was last observed.
            properties:
              atProvider:
                description: "The outside object: every settable field, and those that can only be observed."
                properties:
                  accessKeyId:
                    description: >-
                      The key's id in Garage. With `accessKeyRef`, the Secret gets a rotated key at
                      once. With an id, it gets the key at the next poll.
                    type: string
                  bucket:
                    description: >-
                      The bucket's name in Garage. Changing the name cuts the grant over to the other
                      bucket.
                    type: string
                  bucketAsGiven:
                    description: >-
                      The bucket's name, or its resource's, as the spec gave it when the grant was
                      last found there.
                    type: string
                  bucketId:
                    description: Garage's id for the bucket.
                    type: string
                  localAlias:
                    description: >-
                      A name for the bucket that only this key knows. The Secret's `BUCKET_NAME` then
                      holds it.
                    type: string
                  otherBucketIds:
                    description: >-
                      During a cut-over, the other buckets on which this resource may have made a
                      grant.
                    items:
                      type: string
                    type: array
                  permissions:
                    description: Exactly what the key may do. A permission that is left out is revoked.
                    properties:
                      owner:
                        description: >-
                          Set CORS and the website, and delete the bucket. This does not include `read`
                          or `write`, and cannot be granted on another namespace's bucket.
                        type: boolean
                      read:
                        description: List and get objects.
                        type: boolean
                      write:
                        description: Put and delete objects, and set lifecycle rules.
                        type: boolean
                    type: object
                  rights:
                    description: The permissions in one line, such as `read,write`.
                    type: string
                type: object
              bornOpen:
                description: >-
                  What opens the data without the spec's asking, and has since the object was
                  made. It does not count as drift.
                items:
                  type: string
                type: array
              brake:
                description: Updates that did not take.
                properties:
                  carried:
                    description: The paths that the running update carries.
                    items:
                      type: string
                    type: array
                  failure:
                    description: Why the last operation failed.
                    type: string
                  misses:
                    additionalProperties:
                      maximum: 255
                      minimum: 0
                      type: integer
                    description: How many finished updates each path has outlived.
                    type: object
                  spec:
                    default: ""
                    description: A digest of the `forProvider` that this record is about.
                    type: string
                type: object
              conditions:
                description: "`Ready` says whether it can be used, and `Synced` whether the spec is being honoured. `AccessVerified` appears, as false, while somebody may have a way in that the provider cannot check or end."
                items:
                  properties:
                    lastTransitionTime:
                      description: When the status last changed.
                      format: date-time
                      type: string
                    message:
                      description: The reason in full, with the remedy.
                      type: string
                    observedGeneration:
                      description: The generation of the spec that this is about.
                      format: int64
                      type: integer
                    reason:
                      description: The reason for the status, in one word.
                      type: string
                    status:
                      description: "`True`, `False` or `Unknown`."
                      type: string
                    type:
                      description: What the condition is about.
                      type: string
                  required:
                  - type
                  - status
                  - reason
                  - lastTransitionTime
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              connectionSecrets:
                description: >-
                  The names of its connection Secret, oldest first. There is more than one only
                  during a rename.
                items:
                  type: string
                type: array
              createPending:
                description: >-
                  It was found absent under a config with limits, and has not been whole since.
                  Only then is what exists given their defaults and judged as a whole.
                type: boolean
              drift:
                description: Differences from the spec that are being left as they are.
                items:
                  type: string
                type: array
              filledValues:
                additionalProperties:
                  type: string
                description: What late-init has put at a managed path, as JSON. A replace does not remove it.
                type: object
              fingerprint:
                description: >-
                  A digest of the outside object as it was when last in sync. After a restart,
                  the first list is held against it.
                type: string
              inForce:
                additionalProperties:
                  type: string
                description: >-
                  The value in force, as JSON, of each limited field that only steers the
                  provider. An edit that is over the limit leaves it so.
                type: object
              lastHandledReconcileAt:
                description: The last value of `crossplane.io/reconcile-requested-at` that was acted on.
                type: string
              lastHandledRecreate:
                description: The last value of `stowage.crossplane.io/recreate` that was used up.
                type: string
              lastSeen:
                description: >-
                  Where the outside object was last seen. If it is not found, this decides
                  whether it is made again.
                properties:
                  backend:
                    description: The back end's address. Unset if an older release saw it.
                    type: string
                  holdsData:
                    description: Whether it held data, so that a new one would not replace it.
                    type: boolean
                  name:
                    description: Its external name.
                    type: string
                  parent:
                    description: The names of what it lives in or refers to.
                    type: string
                  unfinished:
                    description: Whether its creation has yet to be seen to end.
                    type: boolean
                type: object
              managedPaths:
                description: >-
                  The map keys, lists and clearable fields that the spec has held. One that
                  leaves the spec is removed outside.
                items:
                  type: string
                type: array
              mayHaveGuests:
                description: Another namespace has been admitted, and may not have been shut out yet.
                type: boolean
              observedAnnotations:
                description: A digest of the annotations that this status answers.
                type: string
              observedGeneration:
                description: The generation of the spec that this status answers.
                format: int64
                type: integer
              operation:
                description: The back end's operation that is still running.
                type: string
              references:
                additionalProperties:
                  properties:
                    namespace:
                      description: The namespace whose mark the outside object must carry.
                      type: string
                    resource:
                      description: The name of the target's resource, for a reference that may be changed.
                      type: string
                    value:
                      description: The target's external name.
                      type: string
                  required:
                  - value
                  - namespace
                  type: object
                description: What each reference last resolved to.
                type: object
              savedAnnotations:
                additionalProperties:
                  type: string
                description: >-
                  A copy of the annotations that the provider relies on. It puts them back after
                  a `kubectl replace`.
                type: object
            type: object
        required:
        - spec
        type: object
        x-kubernetes-preserve-unknown-fields: true
        x-kubernetes-validations:
        - message: >-
            has an unknown field; the fields here are apiVersion, kind, metadata, spec,
            status
          rule: "[dyn(self)].all(fields, fields.all(name, name in ['apiVersion', 'kind', 'metadata', 'spec', 'status']))"
    served: true
    storage: true
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: databaseinstances.sql.stowage.m.crossplane.io
spec:
  group: sql.stowage.m.crossplane.io
  names:
    categories:
    - crossplane
    - managed
    - stowage
    kind: DatabaseInstance
    plural: databaseinstances
    shortNames:
    - stinstance
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=='Ready')].status
      name: READY
      type: string
    - jsonPath: .status.conditions[?(@.type=='Synced')].status
      name: SYNCED
      type: string
    - jsonPath: .metadata.annotations.crossplane\.io/external-name
      name: EXTERNAL-NAME
      type: string
    - jsonPath: .status.atProvider.state
      name: STATE
      type: string
    - jsonPath: .status.atProvider.databaseVersion
      name: VERSION
      type: string
    - jsonPath: .status.conditions[?(@.type=='Synced')].reason
      name: REASON
      priority: 1
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: AGE
      type: date
    name: v1beta1
    schema:
      openAPIV3Schema:
        description: A Cloud SQL instance, PostgreSQL or MySQL, or a read replica or a copy of one.
        properties:
          spec:
            default: {}
            description: What should exist outside, and how far the provider may go to make it so.
            properties:
              connectionSecretTemplate:
                description: Labels, annotations and further keys for the connection Secret.
                properties:
                  annotations:
                    additionalProperties:
                      type: string
                    description: Annotations for the Secret.
                    type: object
                  data:
                    additionalProperties:
                      type: string
                    description: >-
                      Further keys. `${name}` stands for one of the kind's own keys, and `$$` for a
                      dollar sign. After the name and a vertical bar, `url` escapes the value for a URL,
                      and `json` quotes it for JSON or YAML.
                    type: object
                  labels:
                    additionalProperties:
                      type: string
                    description: Labels for the Secret.
                    type: object
                type: object
                x-kubernetes-preserve-unknown-fields: true
                x-kubernetes-validations:
                - message: has an unknown field; the fields here are annotations, data, labels
                  rule: "[dyn(self)].all(fields, fields.all(name, name in ['annotations', 'data', 'labels']))"
              forProvider:
                default: {}
                description: The desired state. The provider does not enforce a field that is unset.
                properties:
                  databaseCenterIntegrationEnabled:
                    description: Whether the instance reports to Database Center.
                    type: boolean
                  databaseVersion:
                    description: >-
                      The engine and its version, such as `POSTGRES_17` or `MYSQL_8_4`. Raising the
                      version upgrades the instance in place.
                    pattern: ^(POSTGRES|MYSQL)(_[0-9]+)+$
                    type: string
                  diskEncryptionConfiguration:
                    description: Encryption with a key of your own.
                    nullable: true
                    properties:
                      kmsKeyName:
                        description: The Cloud KMS key's resource name.
                        type: string
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    x-kubernetes-validations:
                    - message: has an unknown field; the fields here are kmsKeyName
                      rule: "[dyn(self)].all(fields, fields.all(name, name in ['kmsKeyName']))"
                  maintenanceVersion:
                    description: >-
                      The lowest acceptable maintenance version. Google moves the instance to later
                      versions by itself.
                    type: string
                  masterInstanceName:
                    description: Makes this a replica of the instance with that name in Cloud SQL.
                    maxLength: 98
                    pattern: ^[a-z][a-z0-9-]*$
                    type: string
                  masterInstanceRef:
                    description: Makes this a replica of that DatabaseInstance, in this namespace.
                    properties:
                      name:
                        description: The target's name.
                        maxLength: 253
                        pattern: ^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$
                        type: string
                      namespace:
                        description: >-
                          The target's namespace, if it is another. The target's annotation
                          `stowage.crossplane.io/allowed-namespaces` must admit this resource's namespace.
                        maxLength: 63
                        pattern: ^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$
                        type: string
                    required:
                    - name
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    x-kubernetes-validations:
                    - message: has an unknown field; the fields here are name, namespace
                      rule: "[dyn(self)].all(fields, fields.all(name, name in ['name', 'namespace', '__namespace__']))"
                  promote:
                    description: >-
                      Turns this replica into a primary, which cannot be undone. The new primary
                      lacks any writes that had not reached the replica.
                    type: boolean
                  region:
                    description: >-
                      The region, such as `europe-west1`. A replica or a copy defaults to the region
                      of its original.
                    pattern: ^[a-z][a-z0-9-]*$
                    type: string
                  rootPasswordSecretRef:
                    description: >-
                      The Secret that holds the password of `postgres` or `root`, which is used
                      exactly as it is stored. If this is unset, a password is generated into the connection
                      Secret.
                    properties:
                      key:
                        description: The key in the Secret.
                        type: string
                      name:
                        description: The name of a Secret in this namespace.
                        maxLength: 253
                        pattern: ^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$
                        type: string
                    required:
                    - name
                    - key
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    x-kubernetes-validations:
                    - message: >-
                        has an unknown field; the fields here are key, name, and there is no
                        rootPasswordSecretRef.namespace
                      rule: "[dyn(self)].all(fields, fields.all(name, name in ['key', 'name']))"
                  settings:
                    description: >-
                      The instance's settings. A Cloud SQL setting that has no field here is left as
                      it is.
                    nullable: true
                    properties:
                      activationPolicy:
                        description: "`NEVER` stops the instance."
                        enum:
                        - ALWAYS
                        - NEVER
                        type: string
                      autoUpgradeEnabled:
                        description: "For MySQL 8.0: whether Google raises the minor version. It cannot be turned off again."
                        type: boolean
                      availabilityType:
                        description: "`REGIONAL` keeps a standby in a second zone."
                        enum:
                        - ZONAL
                        - REGIONAL
                        type: string
                      backupConfiguration:
                        description: >-
                          Backups and point-in-time recovery. On a replica, only `binaryLogEnabled`
                          applies.
                        nullable: true
                        properties:
                          backupRetentionSettings:
                            description: How many backups are kept.
                            nullable: true
                            properties:
                              retainedBackups:
                                description: The number of backups.
                                format: int32
                                maximum: 365
                                minimum: 1
                                type: integer
                              retentionUnit:
                                description: The unit of `retainedBackups`.
                                enum:
                                - COUNT
                                type: string
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                            x-kubernetes-validations:
                            - message: has an unknown field; the fields here are retainedBackups, retentionUnit
                              rule: "[dyn(self)].all(fields, fields.all(name, name in ['retainedBackups', 'retentionUnit']))"
                          binaryLogEnabled:
                            description: Point-in-time recovery for MySQL, whose replicas need it too.
                            type: boolean
                          enabled:
                            description: Whether a backup is made every day.
                            type: boolean
                          location:
                            description: Where the backups are kept.
                            type: string
                          pointInTimeRecoveryEnabled:
                            description: Point-in-time recovery for PostgreSQL.
                            type: boolean
                          startTime:
                            description: When the daily backup starts, as `HH:MM` in UTC.
                            pattern: ^([01][0-9]|2[0-3]):[0-5][0-9]$
                            type: string
                          transactionLogRetentionDays:
                            description: How many days back a recovery can go.
                            format: int32
                            maximum: 35
                            minimum: 1
                            type: integer
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                        x-kubernetes-validations:
                        - message: >-
                            has an unknown field; the fields here are backupRetentionSettings,
                            binaryLogEnabled, enabled, location, pointInTimeRecoveryEnabled, startTime,
                            transactionLogRetentionDays
                          rule: "[dyn(self)].all(fields, fields.all(name, name in ['backupRetentionSettings', 'binaryLogEnabled', 'enabled', 'location', 'pointInTimeRecoveryEnabled', 'startTime', 'transactionLogRetentionDays']))"
                      connectionPoolConfig:
                        description: Managed connection pooling.
                        nullable: true
                        properties:
                          connectionPoolingEnabled:
                            description: Whether managed connection pooling is on.
                            type: boolean
                          flags:
                            description: The pooler's flags, such as `max_pool_size`.
                            items:
                              properties:
                                name:
                                  description: The flag's name, such as `max_connections`.
                                  pattern: ^[A-Za-z][A-Za-z0-9_.-]*$
                                  type: string
                                value:
                                  description: "The flag's value, always as a string: `\"100\"`, `\"on\"`."
                                  type: string
                              required:
                              - name
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                              x-kubernetes-validations:
                              - message: has an unknown field; the fields here are name, value
                                rule: "[dyn(self)].all(fields, fields.all(name, name in ['name', 'value']))"
                            type: array
                            x-kubernetes-list-map-keys:
                            - name
                            x-kubernetes-list-type: map
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                        x-kubernetes-validations:
                        - message: has an unknown field; the fields here are connectionPoolingEnabled, flags
                          rule: "[dyn(self)].all(fields, fields.all(name, name in ['connectionPoolingEnabled', 'flags']))"
                      connectorEnforcement:
                        description: "`REQUIRED` admits only Cloud SQL connectors."
                        enum:
                        - NOT_REQUIRED
                        - REQUIRED
                        type: string
                      dataApiAccess:
                        description: "`ALLOW_DATA_API` lets authorized callers run SQL through the Admin API, even on a private instance."
                        enum:
                        - DISALLOW_DATA_API
                        - ALLOW_DATA_API
                        type: string
                      dataCacheConfig:
                        description: The data cache of `ENTERPRISE_PLUS`.
                        nullable: true
                        properties:
                          dataCacheEnabled:
                            description: Whether the data cache is on.
                            type: boolean
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                        x-kubernetes-validations:
                        - message: has an unknown field; the fields here are dataCacheEnabled
                          rule: "[dyn(self)].all(fields, fields.all(name, name in ['dataCacheEnabled']))"
                      dataDiskProvisionedIops:
                        description: "For a Hyperdisk: operations a second."
                        format: int64
                        minimum: 1
                        type: integer
                      dataDiskProvisionedThroughput:
                        description: "For a Hyperdisk: MiB a second."
                        format: int64
                        minimum: 1
                        type: integer
                      dataDiskSizeGb:
                        description: >-
                          The disk's size in GB. A disk can grow and cannot shrink. With
                          `storageAutoResize`, this is the minimum.
                        format: int64
                        maximum: 65536
                        minimum: 10
                        type: integer
                      dataDiskType:
                        description: >-
                          The kind of disk. An SSD becomes a Hyperdisk with a tier that needs one, and an
                          HDD cannot be changed.
                        enum:
                        - PD_SSD
                        - PD_HDD
                        - HYPERDISK_BALANCED
                        type: string
                      databaseFlags:
                        description: The engine's flags. Changing some flags restarts the instance.
                        items:
                          properties:
                            name:
                              description: The flag's name, such as `max_connections`.
                              pattern: ^[A-Za-z][A-Za-z0-9_.-]*$
                              type: string
                            value:
                              description: "The flag's value, always as a string: `\"100\"`, `\"on\"`."
                              type: string
                          required:
                          - name
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                          x-kubernetes-validations:
                          - message: has an unknown field; the fields here are name, value
                            rule: "[dyn(self)].all(fields, fields.all(name, name in ['name', 'value']))"
                        type: array
                        x-kubernetes-list-map-keys:
                        - name
                        x-kubernetes-list-type: map
                      deletionProtectionEnabled:
                        description: Blocks the deletion of the instance, and of its Databases.
                        type: boolean
                      denyMaintenancePeriods:
                        description: The periods in which Google may not do maintenance.
                        items:
                          properties:
                            endDate:
                              description: The period's last day, in the same form as `startDate`.
                              pattern: >-
                                ^(([0-9]{4}|0)-)?[0-9]{1,2}-[0-9]{1,2}([T ]00:00:00(\.0+)? ?(Z|\+00:00|\+0000
                                UTC)?)?$
                              type: string
                            startDate:
                              description: "The period's first day: `yyyy-mm-dd`, or for every year `mm-dd` or `0-mm-dd`."
                              pattern: >-
                                ^(([0-9]{4}|0)-)?[0-9]{1,2}-[0-9]{1,2}([T ]00:00:00(\.0+)? ?(Z|\+00:00|\+0000
                                UTC)?)?$
                              type: string
                            time:
                              description: When the period starts and ends on those days, as `HH:MM:SS` in UTC.
                              pattern: ^[0-9]{2}:[0-9]{2}:[0-9]{2}$
                              type: string
                          required:
                          - startDate
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                          x-kubernetes-validations:
                          - message: has an unknown field; the fields here are endDate, startDate, time
                            rule: "[dyn(self)].all(fields, fields.all(name, name in ['endDate', 'startDate', 'time']))"
                        type: array
                        x-kubernetes-list-map-keys:
                        - startDate
                        x-kubernetes-list-type: map
                      edition:
                        description: >-
                          The edition, which must suit the tier. From PostgreSQL 16 and MySQL 8.4 on,
                          Google's default is `ENTERPRISE_PLUS`.
                        enum:
                        - ENTERPRISE
                        - ENTERPRISE_PLUS
                        type: string
                      enableDataplexIntegration:
                        description: Whether Dataplex may read the schemas.
                        type: boolean
                      enableGoogleMlIntegration:
                        description: Whether queries may call Vertex AI.
                        type: boolean
                      finalBackupConfig:
                        description: A last backup when the instance is deleted.
                        nullable: true
                        properties:
                          enabled:
                            description: Whether a final backup is made.
                            type: boolean
                          retentionDays:
                            description: How many days the final backup is kept. Google's default is 30.
                            format: int32
                            maximum: 365
                            minimum: 1
                            type: integer
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                        x-kubernetes-validations:
                        - message: has an unknown field; the fields here are enabled, retentionDays
                          rule: "[dyn(self)].all(fields, fields.all(name, name in ['enabled', 'retentionDays']))"
                      insightsConfig:
                        description: Query insights.
                        nullable: true
                        properties:
                          enhancedQueryInsightsEnabled:
                            description: Whether the enhanced insights of `ENTERPRISE_PLUS` are on.
                            type: boolean
                          queryInsightsEnabled:
                            description: Whether query insights are on.
                            type: boolean
                          queryPlansPerMinute:
                            description: How many plans are sampled each minute.
                            format: int32
                            maximum: 200
                            minimum: 0
                            type: integer
                          queryStringLength:
                            description: How many bytes of each query are kept.
                            format: int32
                            maximum: 100000
                            minimum: 256
                            type: integer
                          recordApplicationTags:
                            description: Whether application tags are recorded.
                            type: boolean
                          recordClientAddress:
                            description: Whether clients' addresses are recorded.
                            type: boolean
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                        x-kubernetes-validations:
                        - message: >-
                            has an unknown field; the fields here are enhancedQueryInsightsEnabled,
                            queryInsightsEnabled, queryPlansPerMinute, queryStringLength, recordApplicationTags,
                            recordClientAddress
                          rule: "[dyn(self)].all(fields, fields.all(name, name in ['enhancedQueryInsightsEnabled', 'queryInsightsEnabled', 'queryPlansPerMinute', 'queryStringLength', 'recordApplicationTags', 'recordClientAddress']))"
                      ipConfiguration:
                        description: Addresses, networks and TLS.
                        nullable: true
                        properties:
                          allocatedIpRange:
                            description: The name of the range that the private address comes from.
                            type: string
                          authorizedNetworks:
                            description: Who may reach the public address. If set, this is the whole list.
                            items:
                              properties:
                                expirationTime:
                                  description: When the entry lapses, in RFC 3339.
                                  format: date-time
                                  type: string
                                name:
                                  description: A label for the entry.
                                  type: string
                                value:
                                  description: An address or a CIDR range.
                                  pattern: ^[0-9a-fA-F:.]+(/[0-9]{1,3})?$
                                  type: string
                              required:
                              - value
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                              x-kubernetes-validations:
                              - message: has an unknown field; the fields here are expirationTime, name, value
                                rule: "[dyn(self)].all(fields, fields.all(name, name in ['expirationTime', 'name', 'value']))"
                            maxItems: 2000
                            type: array
                            x-kubernetes-list-map-keys:
                            - value
                            x-kubernetes-list-type: map
                          customSubjectAlternativeNames:
                            description: "For `CUSTOMER_MANAGED_CAS_CA`: more DNS names for the server's certificate."
                            items:
                              type: string
                            type: array
                            x-kubernetes-list-type: set
                          enablePrivatePathForGoogleCloudServices:
                            description: Whether Google's own services, such as BigQuery, may use the private address.
                            type: boolean
                          ipv4Enabled:
                            description: >-
                              Whether the instance has a public address. Turning this off and on again gives
                              a different address.
                            type: boolean
                          privateNetwork:
                            description: "The VPC network for a private address: `projects/<project>/global/networks/<name>`."
                            minLength: 1
                            type: string
                          pscConfig:
                            description: Private Service Connect.
                            nullable: true
                            properties:
                              allowedConsumerProjects:
                                description: The projects that may connect.
                                items:
                                  type: string
                                type: array
                                x-kubernetes-list-type: set
                              networkAttachmentUri:
                                description: "For outbound connections: `projects/<project>/regions/<region>/networkAttachments/<name>`."
                                type: string
                              pscAutoConnectionPolicyEnabled:
                                description: Whether Google makes the service connection policy for those endpoints.
                                type: boolean
                              pscAutoConnections:
                                description: The networks in which Google makes an endpoint.
                                items:
                                  properties:
                                    consumerNetwork:
                                      description: "`projects/<project>/global/networks/<name>`."
                                      minLength: 1
                                      type: string
                                    consumerProject:
                                      description: The service project, if the network is a Shared VPC.
                                      type: string
                                  required:
                                  - consumerNetwork
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                  x-kubernetes-validations:
                                  - message: has an unknown field; the fields here are consumerNetwork, consumerProject
                                    rule: "[dyn(self)].all(fields, fields.all(name, name in ['consumerNetwork', 'consumerProject']))"
                                type: array
                                x-kubernetes-list-map-keys:
                                - consumerNetwork
                                x-kubernetes-list-type: map
                              pscAutoDnsEnabled:
                                description: Whether Google makes a DNS record in those networks.
                                type: boolean
                              pscEnabled:
                                description: Whether Private Service Connect is on.
                                type: boolean
                              pscWriteEndpointDnsEnabled:
                                description: Whether Google also makes a DNS record that follows the primary.
                                type: boolean
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                            x-kubernetes-validations:
                            - message: >-
                                has an unknown field; the fields here are allowedConsumerProjects,
                                networkAttachmentUri, pscAutoConnectionPolicyEnabled, pscAutoConnections, pscAutoDnsEnabled,
                                pscEnabled, pscWriteEndpointDnsEnabled
                              rule: "[dyn(self)].all(fields, fields.all(name, name in ['allowedConsumerProjects', 'networkAttachmentUri', 'pscAutoConnectionPolicyEnabled', 'pscAutoConnections', 'pscAutoDnsEnabled', 'pscEnabled', 'pscWriteEndpointDnsEnabled']))"
                          serverCaMode:
                            description: >-
                              Which authority signs the server's certificate. There is no way back to
                              `GOOGLE_MANAGED_INTERNAL_CA`.
                            enum:
                            - GOOGLE_MANAGED_INTERNAL_CA
                            - GOOGLE_MANAGED_CAS_CA
                            - CUSTOMER_MANAGED_CAS_CA
                            type: string
                          serverCaPool:
                            description: "For `CUSTOMER_MANAGED_CAS_CA`: `projects/<project>/locations/<region>/caPools/<name>`."
                            type: string
                          serverCertificateRotationMode:
                            description: Whether Google renews a certificate from a CAS authority during maintenance.
                            enum:
                            - NO_AUTOMATIC_ROTATION
                            - AUTOMATIC_ROTATION_DURING_MAINTENANCE
                            type: string
                          sslMode:
                            description: Whether connections must be encrypted.
                            enum:
                            - ALLOW_UNENCRYPTED_AND_ENCRYPTED
                            - ENCRYPTED_ONLY
                            - TRUSTED_CLIENT_CERTIFICATE_REQUIRED
                            type: string
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                        x-kubernetes-validations:
                        - message: >-
                            has an unknown field; the fields here are allocatedIpRange, authorizedNetworks,
                            customSubjectAlternativeNames, enablePrivatePathForGoogleCloudServices,
                            ipv4Enabled, privateNetwork, pscConfig, serverCaMode, serverCaPool,
                            serverCertificateRotationMode, sslMode
                          rule: "[dyn(self)].all(fields, fields.all(name, name in ['allocatedIpRange', 'authorizedNetworks', 'customSubjectAlternativeNames', 'enablePrivatePathForGoogleCloudServices', 'ipv4Enabled', 'privateNetwork', 'pscConfig', 'serverCaMode', 'serverCaPool', 'serverCertificateRotationMode', 'sslMode']))"
                      locationPreference:
                        description: >-
                          The zones of the instance and its standby. If a failover swaps the two, the
                          provider does not swap them back.
                        nullable: true
                        properties:
                          secondaryZone:
                            description: The standby's zone. Google drops it unless the instance is `REGIONAL`.
                            type: string
                          zone:
                            description: The instance's zone, such as `europe-west1-b`.
                            type: string
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                        x-kubernetes-validations:
                        - message: has an unknown field; the fields here are secondaryZone, zone
                          rule: "[dyn(self)].all(fields, fields.all(name, name in ['secondaryZone', 'zone']))"
                      maintenanceWindow:
                        description: When Google may restart the instance for maintenance.
                        nullable: true
                        properties:
                          day:
                            description: "The day of the week: 1 is Monday, and 7 is Sunday. 0 means any day. `day: 0` with `hour: 0` removes the window."
                            format: int32
                            maximum: 7
                            minimum: 0
                            type: integer
                          hour:
                            description: The hour in UTC.
                            format: int32
                            maximum: 23
                            minimum: 0
                            type: integer
                          updateTrack:
                            description: How soon the instance is updated after Google releases an update.
                            enum:
                            - canary
                            - stable
                            - week5
                            type: string
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                        x-kubernetes-validations:
                        - message: has an unknown field; the fields here are day, hour, updateTrack
                          rule: "[dyn(self)].all(fields, fields.all(name, name in ['day', 'hour', 'updateTrack']))"
                      passwordValidationPolicy:
                        description: Rules for the passwords of built-in users.
                        nullable: true
                        properties:
                          complexity:
                            description: Asks for upper case, lower case, a digit and one other character.
                            enum:
                            - COMPLEXITY_DEFAULT
                            type: string
                          disallowUsernameSubstring:
                            description: Whether a password may not contain the user's name.
                            type: boolean
                          enablePasswordPolicy:
                            description: Whether these rules apply.
                            type: boolean
                          minLength:
                            description: The minimum number of characters. A generated password has 36.
                            format: int32
                            minimum: 0
                            type: integer
                          passwordChangeInterval:
                            description: "For PostgreSQL: the minimum time between two changes of a password, such as `3600s`."
                            pattern: ^[0-9]+s$
                            type: string
                          reuseInterval:
                            description: How many earlier passwords may not be used again.
                            format: int32
                            minimum: 0
                            type: integer
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                        x-kubernetes-validations:
                        - message: >-
                            has an unknown field; the fields here are complexity,
                            disallowUsernameSubstring, enablePasswordPolicy, minLength, passwordChangeInterval, reuseInterval
                          rule: "[dyn(self)].all(fields, fields.all(name, name in ['complexity', 'disallowUsernameSubstring', 'enablePasswordPolicy', 'minLength', 'passwordChangeInterval', 'reuseInterval']))"
                      replicationLagMaxSeconds:
                        description: "For a MySQL replica: the lag in seconds at which Google re-creates the replica."
                        format: int32
                        minimum: 1
                        type: integer
                      retainBackupsOnDelete:
                        description: Whether backups outlive the instance.
                        type: boolean
                      storageAutoResize:
                        description: Whether Google grows the disk as it fills.
                        type: boolean
                      storageAutoResizeLimit:
                        description: The size in GB at which the disk stops growing. 0 means no limit.
                        format: int64
                        maximum: 65536
                        minimum: 0
                        type: integer
                      tier:
                        description: >-
                          The machine, such as `db-custom-2-7680` or `db-perf-optimized-N-2`. A replica
                          or a copy defaults to the tier of its original.
                        pattern: ^db-[A-Za-z0-9-]+$
                        type: string
                      userLabels:
                        additionalProperties:
                          type: string
                        description: >-
                          The instance's labels. `stowage-owner` is reserved for the provider. With more
                          than 50 labels in all, backups can fail.
                        maxProperties: 63
                        nullable: true
                        type: object
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    x-kubernetes-validations:
                    - message: >-
                        has an unknown field; the fields here are activationPolicy, autoUpgradeEnabled,
                        availabilityType, backupConfiguration, connectionPoolConfig,
                        connectorEnforcement, dataApiAccess, dataCacheConfig, dataDiskProvisionedIops,
                        dataDiskProvisionedThroughput, dataDiskSizeGb, dataDiskType, databaseFlags, deletionProtectionEnabled,
                        denyMaintenancePeriods, edition, enableDataplexIntegration,
                        enableGoogleMlIntegration, finalBackupConfig, insightsConfig, ipConfiguration, locationPreference,
                        maintenanceWindow, passwordValidationPolicy, replicationLagMaxSeconds,
                        retainBackupsOnDelete, storageAutoResize, storageAutoResizeLimit, tier, userLabels
                      rule: "[dyn(self)].all(fields, fields.all(name, name in ['activationPolicy', 'autoUpgradeEnabled', 'availabilityType', 'backupConfiguration', 'connectionPoolConfig', 'connectorEnforcement', 'dataApiAccess', 'dataCacheConfig', 'dataDiskProvisionedIops', 'dataDiskProvisionedThroughput', 'dataDiskSizeGb', 'dataDiskType', 'databaseFlags', 'deletionProtectionEnabled', 'denyMaintenancePeriods', 'edition', 'enableDataplexIntegration', 'enableGoogleMlIntegration', 'finalBackupConfig', 'insightsConfig', 'ipConfiguration', 'locationPreference', 'maintenanceWindow', 'passwordValidationPolicy', 'replicationLagMaxSeconds', 'retainBackupsOnDelete', 'storageAutoResize', 'storageAutoResizeLimit', 'tier', 'userLabels']))"
                  source:
                    description: >-
                      Makes this a copy of an instance or of a backup. The field is read only when
                      the instance is created.
                    properties:
                      backup:
                        description: "Restores the backup with that name in Cloud SQL: `projects/<project>/backups/<id>`."
                        maxLength: 300
                        pattern: ^(projects/[^/]+/backups/)?[A-Za-z0-9][A-Za-z0-9_-]*$
                        type: string
                      backupRef:
                        description: Restores that Backup.
                        properties:
                          name:
                            description: The target's name.
                            maxLength: 253
                            pattern: ^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$
                            type: string
                          namespace:
                            description: >-
                              The target's namespace, if it is another. The target's annotation
                              `stowage.crossplane.io/allowed-namespaces` must admit this resource's namespace.
                            maxLength: 63
                            pattern: ^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$
                            type: string
                        required:
                        - name
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                        x-kubernetes-validations:
                        - message: has an unknown field; the fields here are name, namespace
                          rule: "[dyn(self)].all(fields, fields.all(name, name in ['name', 'namespace', '__namespace__']))"
                      instance:
                        description: >-
                          Clones the instance with that name in Cloud SQL. This also works for an
                          instance that has been deleted.
                        maxLength: 98
                        pattern: ^[a-z][a-z0-9-]*$
                        type: string
                      instanceRef:
                        description: Clones that DatabaseInstance. This also works for one that is `Vanished`.
                        properties:
                          name:
                            description: The target's name.
                            maxLength: 253
                            pattern: ^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$
                            type: string
                          namespace:
                            description: >-
                              The target's namespace, if it is another. The target's annotation
                              `stowage.crossplane.io/allowed-namespaces` must admit this resource's namespace.
                            maxLength: 63
                            pattern: ^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$
                            type: string
                        required:
                        - name
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                        x-kubernetes-validations:
                        - message: has an unknown field; the fields here are name, namespace
                          rule: "[dyn(self)].all(fields, fields.all(name, name in ['name', 'namespace', '__namespace__']))"
                      pointInTime:
                        description: The moment to go back to, in RFC 3339. The default is the latest.
                        format: date-time
                        type: string
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    x-kubernetes-validations:
                    - message: takes exactly one of instance, instanceRef, backup and backupRef
                      rule: "[has(self.instance), has(self.instanceRef), has(self.backup), has(self.backupRef)].exists_one(is_set, is_set)"
                    - message: pointInTime goes with an instance, since a backup has a time of its own
                      rule: "!has(self.pointInTime) || !(has(self.backup) || has(self.backupRef))"
                    - message: >-
                        has an unknown field; the fields here are backup, backupRef, instance,
                        instanceRef, pointInTime
                      rule: "[dyn(self)].all(fields, fields.all(name, name in ['backup', 'backupRef', 'instance', 'instanceRef', 'pointInTime']))"
                type: object
                x-kubernetes-preserve-unknown-fields: true
                x-kubernetes-validations:
                - message: an instance is a copy or a replica; remove source, or the master instance
                  rule: "!has(self.source) || !(has(self.masterInstanceName) || has(self.masterInstanceRef))"
                - message: masterInstanceName and masterInstanceRef cannot be changed; make a new resource
                  rule: >-
                    (!has(oldSelf.masterInstanceName) || !has(self.masterInstanceName) ||
                    self.masterInstanceName == oldSelf.masterInstanceName) && (!has(oldSelf.masterInstanceRef)
                    || !has(self.masterInstanceRef) || self.masterInstanceRef ==
                    oldSelf.masterInstanceRef) && (has(oldSelf.masterInstanceName) || !has(self.masterInstanceName) ||
                    !has(oldSelf.masterInstanceRef))
                - message: >-
                    has an unknown field; the fields here are databaseCenterIntegrationEnabled,
                    databaseVersion, diskEncryptionConfiguration, maintenanceVersion,
                    masterInstanceName, masterInstanceRef, promote, region, rootPasswordSecretRef, settings, source
                  rule: "[dyn(self)].all(fields, fields.all(name, name in ['databaseCenterIntegrationEnabled', 'databaseVersion', 'diskEncryptionConfiguration', 'maintenanceVersion', 'masterInstanceName', 'masterInstanceRef', 'promote', 'region', 'rootPasswordSecretRef', 'settings', 'source']))"
              initProvider:
                description: >-
                  Values that apply at creation only. `forProvider` wins, and later differences
                  are not drift.
                properties:
                  databaseCenterIntegrationEnabled:
                    description: Whether the instance reports to Database Center.
                    type: boolean
                  databaseVersion:
                    description: >-
                      The engine and its version, such as `POSTGRES_17` or `MYSQL_8_4`. Raising the
                      version upgrades the instance in place.
                    pattern: ^(POSTGRES|MYSQL)(_[0-9]+)+$
                    type: string
                  diskEncryptionConfiguration:
                    description: Encryption with a key of your own.
                    properties:
                      kmsKeyName:
                        description: The Cloud KMS key's resource name.
                        type: string
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    x-kubernetes-validations:
                    - message: has an unknown field; the fields here are kmsKeyName
                      rule: "[dyn(self)].all(fields, fields.all(name, name in ['kmsKeyName']))"
                  maintenanceVersion:
                    description: >-
                      The lowest acceptable maintenance version. Google moves the instance to later
                      versions by itself.
                    type: string
                  region:
                    description: >-
                      The region, such as `europe-west1`. A replica or a copy defaults to the region
                      of its original.
                    pattern: ^[a-z][a-z0-9-]*$
                    type: string
                  settings:
                    description: >-
                      The instance's settings. A Cloud SQL setting that has no field here is left as
                      it is.
                    properties:
                      activationPolicy:
                        description: "`NEVER` stops the instance."
                        enum:
                        - ALWAYS
                        - NEVER
                        type: string
                      autoUpgradeEnabled:
                        description: "For MySQL 8.0: whether Google raises the minor version. It cannot be turned off again."
                        type: boolean
                      availabilityType:
                        description: "`REGIONAL` keeps a standby in a second zone."
                        enum:
                        - ZONAL
                        - REGIONAL
                        type: string
                      backupConfiguration:
                        description: >-
                          Backups and point-in-time recovery. On a replica, only `binaryLogEnabled`
                          applies.
                        properties:
                          backupRetentionSettings:
                            description: How many backups are kept.
                            properties:
                              retainedBackups:
                                description: The number of backups.
                                format: int32
                                maximum: 365
                                minimum: 1
                                type: integer
                              retentionUnit:
                                description: The unit of `retainedBackups`.
                                enum:
                                - COUNT
                                type: string
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                            x-kubernetes-validations:
                            - message: has an unknown field; the fields here are retainedBackups, retentionUnit
                              rule: "[dyn(self)].all(fields, fields.all(name, name in ['retainedBackups', 'retentionUnit']))"
                          binaryLogEnabled:
                            description: Point-in-time recovery for MySQL, whose replicas need it too.
                            type: boolean
                          enabled:
                            description: Whether a backup is made every day.
                            type: boolean
                          location:
                            description: Where the backups are kept.
                            type: string
                          pointInTimeRecoveryEnabled:
                            description: Point-in-time recovery for PostgreSQL.
                            type: boolean
                          startTime:
                            description: When the daily backup starts, as `HH:MM` in UTC.
                            pattern: ^([01][0-9]|2[0-3]):[0-5][0-9]$
                            type: string
                          transactionLogRetentionDays:
                            description: How many days back a recovery can go.
                            format: int32
                            maximum: 35
                            minimum: 1
                            type: integer
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                        x-kubernetes-validations:
                        - message: >-
                            has an unknown field; the fields here are backupRetentionSettings,
                            binaryLogEnabled, enabled, location, pointInTimeRecoveryEnabled, startTime,
                            transactionLogRetentionDays
                          rule: "[dyn(self)].all(fields, fields.all(name, name in ['backupRetentionSettings', 'binaryLogEnabled', 'enabled', 'location', 'pointInTimeRecoveryEnabled', 'startTime', 'transactionLogRetentionDays']))"
                      connectionPoolConfig:
                        description: Managed connection pooling.
                        properties:
                          connectionPoolingEnabled:
                            description: Whether managed connection pooling is on.
                            type: boolean
                          flags:
                            description: The pooler's flags, such as `max_pool_size`.
                            items:
                              properties:
                                name:
                                  description: The flag's name, such as `max_connections`.
                                  pattern: ^[A-Za-z][A-Za-z0-9_.-]*$
                                  type: string
                                value:
                                  description: "The flag's value, always as a string: `\"100\"`, `\"on\"`."
                                  type: string
                              required:
                              - name
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                              x-kubernetes-validations:
                              - message: has an unknown field; the fields here are name, value
                                rule: "[dyn(self)].all(fields, fields.all(name, name in ['name', 'value']))"
                            type: array
                            x-kubernetes-list-map-keys:
                            - name
                            x-kubernetes-list-type: map
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                        x-kubernetes-validations:
                        - message: has an unknown field; the fields here are connectionPoolingEnabled, flags
                          rule: "[dyn(self)].all(fields, fields.all(name, name in ['connectionPoolingEnabled', 'flags']))"
                      connectorEnforcement:
                        description: "`REQUIRED` admits only Cloud SQL connectors."
                        enum:
                        - NOT_REQUIRED
                        - REQUIRED
                        type: string
                      dataApiAccess:
                        description: "`ALLOW_DATA_API` lets authorized callers run SQL through the Admin API, even on a private instance."
                        enum:
                        - DISALLOW_DATA_API
                        - ALLOW_DATA_API
                        type: string
                      dataCacheConfig:
                        description: The data cache of `ENTERPRISE_PLUS`.
                        properties:
                          dataCacheEnabled:
                            description: Whether the data cache is on.
                            type: boolean
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                        x-kubernetes-validations:
                        - message: has an unknown field; the fields here are dataCacheEnabled
                          rule: "[dyn(self)].all(fields, fields.all(name, name in ['dataCacheEnabled']))"
                      dataDiskProvisionedIops:
                        description: "For a Hyperdisk: operations a second."
                        format: int64
                        minimum: 1
                        type: integer
                      dataDiskProvisionedThroughput:
                        description: "For a Hyperdisk: MiB a second."
                        format: int64
                        minimum: 1
                        type: integer
                      dataDiskSizeGb:
                        description: >-
                          The disk's size in GB. A disk can grow and cannot shrink. With
                          `storageAutoResize`, this is the minimum.
                        format: int64
                        maximum: 65536
                        minimum: 10
                        type: integer
                      dataDiskType:
                        description: >-
                          The kind of disk. An SSD becomes a Hyperdisk with a tier that needs one, and an
                          HDD cannot be changed.
                        enum:
                        - PD_SSD
                        - PD_HDD
                        - HYPERDISK_BALANCED
                        type: string
                      databaseFlags:
                        description: The engine's flags. Changing some flags restarts the instance.
                        items:
                          properties:
                            name:
                              description: The flag's name, such as `max_connections`.
                              pattern: ^[A-Za-z][A-Za-z0-9_.-]*$
                              type: string
                            value:
                              description: "The flag's value, always as a string: `\"100\"`, `\"on\"`."
                              type: string
                          required:
                          - name
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                          x-kubernetes-validations:
                          - message: has an unknown field; the fields here are name, value
                            rule: "[dyn(self)].all(fields, fields.all(name, name in ['name', 'value']))"
                        type: array
                        x-kubernetes-list-map-keys:
                        - name
                        x-kubernetes-list-type: map
                      deletionProtectionEnabled:
                        description: Blocks the deletion of the instance, and of its Databases.
                        type: boolean
                      denyMaintenancePeriods:
                        description: The periods in which Google may not do maintenance.
                        items:
                          properties:
                            endDate:
                              description: The period's last day, in the same form as `startDate`.
                              pattern: >-
                                ^(([0-9]{4}|0)-)?[0-9]{1,2}-[0-9]{1,2}([T ]00:00:00(\.0+)? ?(Z|\+00:00|\+0000
                                UTC)?)?$
                              type: string
                            startDate:
                              description: "The period's first day: `yyyy-mm-dd`, or for every year `mm-dd` or `0-mm-dd`."
                              pattern: >-
                                ^(([0-9]{4}|0)-)?[0-9]{1,2}-[0-9]{1,2}([T ]00:00:00(\.0+)? ?(Z|\+00:00|\+0000
                                UTC)?)?$
                              type: string
                            time:
                              description: When the period starts and ends on those days, as `HH:MM:SS` in UTC.
                              pattern: ^[0-9]{2}:[0-9]{2}:[0-9]{2}$
                              type: string
                          required:
                          - startDate
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                          x-kubernetes-validations:
                          - message: has an unknown field; the fields here are endDate, startDate, time
                            rule: "[dyn(self)].all(fields, fields.all(name, name in ['endDate', 'startDate', 'time']))"
                        type: array
                        x-kubernetes-list-map-keys:
                        - startDate
                        x-kubernetes-list-type: map
                      edition:
                        description: >-
                          The edition, which must suit the tier. From PostgreSQL 16 and MySQL 8.4 on,
                          Google's default is `ENTERPRISE_PLUS`.
                        enum:
                        - ENTERPRISE
                        - ENTERPRISE_PLUS
                        type: string
                      enableDataplexIntegration:
                        description: Whether Dataplex may read the schemas.
                        type: boolean
                      enableGoogleMlIntegration:
                        description: Whether queries may call Vertex AI.
                        type: boolean
                      finalBackupConfig:
                        description: A last backup when the instance is deleted.
                        properties:
                          enabled:
                            description: Whether a final backup is made.
                            type: boolean
                          retentionDays:
                            description: How many days the final backup is kept. Google's default is 30.
                            format: int32
                            maximum: 365
                            minimum: 1
                            type: integer
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                        x-kubernetes-validations:
                        - message: has an unknown field; the fields here are enabled, retentionDays
                          rule: "[dyn(self)].all(fields, fields.all(name, name in ['enabled', 'retentionDays']))"
                      insightsConfig:
                        description: Query insights.
                        properties:
                          enhancedQueryInsightsEnabled:
                            description: Whether the enhanced insights of `ENTERPRISE_PLUS` are on.
                            type: boolean
                          queryInsightsEnabled:
                            description: Whether query insights are on.
                            type: boolean
                          queryPlansPerMinute:
                            description: How many plans are sampled each minute.
                            format: int32
                            maximum: 200
                            minimum: 0
                            type: integer
                          queryStringLength:
                            description: How many bytes of each query are kept.
                            format: int32
                            maximum: 100000
                            minimum: 256
                            type: integer
                          recordApplicationTags:
                            description: Whether application tags are recorded.
                            type: boolean
                          recordClientAddress:
                            description: Whether clients' addresses are recorded.
                            type: boolean
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                        x-kubernetes-validations:
                        - message: >-
                            has an unknown field; the fields here are enhancedQueryInsightsEnabled,
                            queryInsightsEnabled, queryPlansPerMinute, queryStringLength, recordApplicationTags,
                            recordClientAddress
                          rule: "[dyn(self)].all(fields, fields.all(name, name in ['enhancedQueryInsightsEnabled', 'queryInsightsEnabled', 'queryPlansPerMinute', 'queryStringLength', 'recordApplicationTags', 'recordClientAddress']))"
                      ipConfiguration:
                        description: Addresses, networks and TLS.
                        properties:
                          allocatedIpRange:
                            description: The name of the range that the private address comes from.
                            type: string
                          authorizedNetworks:
                            description: Who may reach the public address. If set, this is the whole list.
                            items:
                              properties:
                                expirationTime:
                                  description: When the entry lapses, in RFC 3339.
                                  format: date-time
                                  type: string
                                name:
                                  description: A label for the entry.
                                  type: string
                                value:
                                  description: An address or a CIDR range.
                                  pattern: ^[0-9a-fA-F:.]+(/[0-9]{1,3})?$
                                  type: string
                              required:
                              - value
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                              x-kubernetes-validations:
                              - message: has an unknown field; the fields here are expirationTime, name, value
                                rule: "[dyn(self)].all(fields, fields.all(name, name in ['expirationTime', 'name', 'value']))"
                            maxItems: 2000
                            type: array
                            x-kubernetes-list-map-keys:
                            - value
                            x-kubernetes-list-type: map
                          customSubjectAlternativeNames:
                            description: "For `CUSTOMER_MANAGED_CAS_CA`: more DNS names for the server's certificate."
                            items:
                              type: string
                            type: array
                            x-kubernetes-list-type: set
                          enablePrivatePathForGoogleCloudServices:
                            description: Whether Google's own services, such as BigQuery, may use the private address.
                            type: boolean
                          ipv4Enabled:
                            description: >-
                              Whether the instance has a public address. Turning this off and on again gives
                              a different address.
                            type: boolean
                          privateNetwork:
                            description: "The VPC network for a private address: `projects/<project>/global/networks/<name>`."
                            minLength: 1
                            type: string
                          pscConfig:
                            description: Private Service Connect.
                            properties:
                              allowedConsumerProjects:
                                description: The projects that may connect.
                                items:
                                  type: string
                                type: array
                                x-kubernetes-list-type: set
                              networkAttachmentUri:
                                description: "For outbound connections: `projects/<project>/regions/<region>/networkAttachments/<name>`."
                                type: string
                              pscAutoConnectionPolicyEnabled:
                                description: Whether Google makes the service connection policy for those endpoints.
                                type: boolean
                              pscAutoConnections:
                                description: The networks in which Google makes an endpoint.
                                items:
                                  properties:
                                    consumerNetwork:
                                      description: "`projects/<project>/global/networks/<name>`."
                                      minLength: 1
                                      type: string
                                    consumerProject:
                                      description: The service project, if the network is a Shared VPC.
                                      type: string
                                  required:
                                  - consumerNetwork
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                  x-kubernetes-validations:
                                  - message: has an unknown field; the fields here are consumerNetwork, consumerProject
                                    rule: "[dyn(self)].all(fields, fields.all(name, name in ['consumerNetwork', 'consumerProject']))"
                                type: array
                                x-kubernetes-list-map-keys:
                                - consumerNetwork
                                x-kubernetes-list-type: map
                              pscAutoDnsEnabled:
                                description: Whether Google makes a DNS record in those networks.
                                type: boolean
                              pscEnabled:
                                description: Whether Private Service Connect is on.
                                type: boolean
                              pscWriteEndpointDnsEnabled:
                                description: Whether Google also makes a DNS record that follows the primary.
                                type: boolean
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                            x-kubernetes-validations:
                            - message: >-
                                has an unknown field; the fields here are allowedConsumerProjects,
                                networkAttachmentUri, pscAutoConnectionPolicyEnabled, pscAutoConnections, pscAutoDnsEnabled,
                                pscEnabled, pscWriteEndpointDnsEnabled
                              rule: "[dyn(self)].all(fields, fields.all(name, name in ['allowedConsumerProjects', 'networkAttachmentUri', 'pscAutoConnectionPolicyEnabled', 'pscAutoConnections', 'pscAutoDnsEnabled', 'pscEnabled', 'pscWriteEndpointDnsEnabled']))"
                          serverCaMode:
                            description: >-
                              Which authority signs the server's certificate. There is no way back to
                              `GOOGLE_MANAGED_INTERNAL_CA`.
                            enum:
                            - GOOGLE_MANAGED_INTERNAL_CA
                            - GOOGLE_MANAGED_CAS_CA
                            - CUSTOMER_MANAGED_CAS_CA
                            type: string
                          serverCaPool:
                            description: "For `CUSTOMER_MANAGED_CAS_CA`: `projects/<project>/locations/<region>/caPools/<name>`."
                            type: string
                          serverCertificateRotationMode:
                            description: Whether Google renews a certificate from a CAS authority during maintenance.
                            enum:
                            - NO_AUTOMATIC_ROTATION
                            - AUTOMATIC_ROTATION_DURING_MAINTENANCE
                            type: string
                          sslMode:
                            description: Whether connections must be encrypted.
                            enum:
                            - ALLOW_UNENCRYPTED_AND_ENCRYPTED
                            - ENCRYPTED_ONLY
                            - TRUSTED_CLIENT_CERTIFICATE_REQUIRED
                            type: string
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                        x-kubernetes-validations:
                        - message: >-
                            has an unknown field; the fields here are allocatedIpRange, authorizedNetworks,
                            customSubjectAlternativeNames, enablePrivatePathForGoogleCloudServices,
                            ipv4Enabled, privateNetwork, pscConfig, serverCaMode, serverCaPool,
                            serverCertificateRotationMode, sslMode
                          rule: "[dyn(self)].all(fields, fields.all(name, name in ['allocatedIpRange', 'authorizedNetworks', 'customSubjectAlternativeNames', 'enablePrivatePathForGoogleCloudServices', 'ipv4Enabled', 'privateNetwork', 'pscConfig', 'serverCaMode', 'serverCaPool', 'serverCertificateRotationMode', 'sslMode']))"
                      locationPreference:
                        description: >-
                          The zones of the instance and its standby. If a failover swaps the two, the
                          provider does not swap them back.
                        properties:
                          secondaryZone:
                            description: The standby's zone. Google drops it unless the instance is `REGIONAL`.
                            type: string
                          zone:
                            description: The instance's zone, such as `europe-west1-b`.
                            type: string
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                        x-kubernetes-validations:
                        - message: has an unknown field; the fields here are secondaryZone, zone
                          rule: "[dyn(self)].all(fields, fields.all(name, name in ['secondaryZone', 'zone']))"
                      maintenanceWindow:
                        description: When Google may restart the instance for maintenance.
                        properties:
                          day:
                            description: "The day of the week: 1 is Monday, and 7 is Sunday. 0 means any day. `day: 0` with `hour: 0` removes the window."
                            format: int32
                            maximum: 7
                            minimum: 0
                            type: integer
                          hour:
                            description: The hour in UTC.
                            format: int32
                            maximum: 23
                            minimum: 0
                            type: integer
                          updateTrack:
                            description: How soon the instance is updated after Google releases an update.
                            enum:
                            - canary
                            - stable
                            - week5
                            type: string
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                        x-kubernetes-validations:
                        - message: has an unknown field; the fields here are day, hour, updateTrack
                          rule: "[dyn(self)].all(fields, fields.all(name, name in ['day', 'hour', 'updateTrack']))"
                      passwordValidationPolicy:
                        description: Rules for the passwords of built-in users.
                        properties:
                          complexity:
                            description: Asks for upper case, lower case, a digit and one other character.
                            enum:
                            - COMPLEXITY_DEFAULT
                            type: string
                          disallowUsernameSubstring:
                            description: Whether a password may not contain the user's name.
                            type: boolean
                          enablePasswordPolicy:
                            description: Whether these rules apply.
                            type: boolean
                          minLength:
                            description: The minimum number of characters. A generated password has 36.
                            format: int32
                            minimum: 0
                            type: integer
                          passwordChangeInterval:
                            description: "For PostgreSQL: the minimum time between two changes of a password, such as `3600s`."
                            pattern: ^[0-9]+s$
                            type: string
                          reuseInterval:
                            description: How many earlier passwords may not be used again.
                            format: int32
                            minimum: 0
                            type: integer
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                        x-kubernetes-validations:
                        - message: >-
                            has an unknown field; the fields here are complexity,
                            disallowUsernameSubstring, enablePasswordPolicy, minLength, passwordChangeInterval, reuseInterval
                          rule: "[dyn(self)].all(fields, fields.all(name, name in ['complexity', 'disallowUsernameSubstring', 'enablePasswordPolicy', 'minLength', 'passwordChangeInterval', 'reuseInterval']))"
                      replicationLagMaxSeconds:
                        description: "For a MySQL replica: the lag in seconds at which Google re-creates the replica."
                        format: int32
                        minimum: 1
                        type: integer
                      retainBackupsOnDelete:
                        description: Whether backups outlive the instance.
                        type: boolean
                      storageAutoResize:
                        description: Whether Google grows the disk as it fills.
                        type: boolean
                      storageAutoResizeLimit:
                        description: The size in GB at which the disk stops growing. 0 means no limit.
                        format: int64
                        maximum: 65536
                        minimum: 0
                        type: integer
                      tier:
                        description: >-
                          The machine, such as `db-custom-2-7680` or `db-perf-optimized-N-2`. A replica
                          or a copy defaults to the tier of its original.
                        pattern: ^db-[A-Za-z0-9-]+$
                        type: string
                      userLabels:
                        additionalProperties:
                          type: string
                        description: >-
                          The instance's labels. `stowage-owner` is reserved for the provider. With more
                          than 50 labels in all, backups can fail.
                        maxProperties: 63
                        type: object
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    x-kubernetes-validations:
                    - message: >-
                        has an unknown field; the fields here are activationPolicy, autoUpgradeEnabled,
                        availabilityType, backupConfiguration, connectionPoolConfig,
                        connectorEnforcement, dataApiAccess, dataCacheConfig, dataDiskProvisionedIops,
                        dataDiskProvisionedThroughput, dataDiskSizeGb, dataDiskType, databaseFlags, deletionProtectionEnabled,
                        denyMaintenancePeriods, edition, enableDataplexIntegration,
                        enableGoogleMlIntegration, finalBackupConfig, insightsConfig, ipConfiguration, locationPreference,
                        maintenanceWindow, passwordValidationPolicy, replicationLagMaxSeconds,
                        retainBackupsOnDelete, storageAutoResize, storageAutoResizeLimit, tier, userLabels
                      rule: "[dyn(self)].all(fields, fields.all(name, name in ['activationPolicy', 'autoUpgradeEnabled', 'availabilityType', 'backupConfiguration', 'connectionPoolConfig', 'connectorEnforcement', 'dataApiAccess', 'dataCacheConfig', 'dataDiskProvisionedIops', 'dataDiskProvisionedThroughput', 'dataDiskSizeGb', 'dataDiskType', 'databaseFlags', 'deletionProtectionEnabled', 'denyMaintenancePeriods', 'edition', 'enableDataplexIntegration', 'enableGoogleMlIntegration', 'finalBackupConfig', 'insightsConfig', 'ipConfiguration', 'locationPreference', 'maintenanceWindow', 'passwordValidationPolicy', 'replicationLagMaxSeconds', 'retainBackupsOnDelete', 'storageAutoResize', 'storageAutoResizeLimit', 'tier', 'userLabels']))"
                type: object
                x-kubernetes-preserve-unknown-fields: true
                x-kubernetes-validations:
                - message: >-
                    has an unknown field; the fields here are databaseCenterIntegrationEnabled,
                    databaseVersion, diskEncryptionConfiguration, maintenanceVersion, region, settings
                  rule: "[dyn(self)].all(fields, fields.all(name, name in ['databaseCenterIntegrationEnabled', 'databaseVersion', 'diskEncryptionConfiguration', 'maintenanceVersion', 'region', 'settings']))"
              keepDeleted:
                description: >-
                  How long the data is kept after this resource is deleted, such as `30d`. `0s`
                  deletes it at once. The default is the config's `keepDeleted`.
                maxLength: 32
                minLength: 2
                pattern: ^([0-9]{1,4}d)?([0-9]{1,5}h)?([0-9]{1,7}m)?([0-9]{1,9}s)?$
                type: string
              managementPolicies:
                default:
                - "*"
                description: >-
                  What the provider may do. Without `Delete`, the outside object outlives this
                  resource. An empty list pauses the resource.
                items:
                  enum:
                  - Observe
                  - Create
                  - Update
                  - Delete
                  - LateInitialize
                  - "*"
                  type: string
                type: array
              onVanished:
                description: What to do when an outside object that held data is gone. The default is `Halt`.
                enum:
                - Halt
                - Recreate
                type: string
              providerConfigRef:
                default:
                  kind: ClusterProviderConfig
                  name: default
                description: The config that says where the back end is and how to sign in.
                properties:
                  kind:
                    description: A `ProviderConfig` is looked up in the resource's own namespace.
                    enum:
                    - ProviderConfig
                    - ClusterProviderConfig
                    type: string
                  name:
                    description: The config's name.
                    type: string
                required:
                - kind
                - name
                type: object
                x-kubernetes-preserve-unknown-fields: true
                x-kubernetes-validations:
                - message: >-
                    has an unknown field; the fields here are kind, name, and there is no
                    providerConfigRef.namespace
                  rule: "[dyn(self)].all(fields, fields.all(name, name in ['kind', 'name']))"
              writeConnectionSecretToRef:
                description: The Secret, in this namespace, that receives the connection details.
                properties:
                  name:
                    description: The name of an object in this namespace.
                    maxLength: 253
                    pattern: ^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$
                    type: string
                required:
                - name
                type: object
                x-kubernetes-preserve-unknown-fields: true
                x-kubernetes-validations:
                - message: >-
                    has an unknown field; the fields here are name, and there is no
                    writeConnectionSecretToRef.namespace
                  rule: "[dyn(self)].all(fields, fields.all(name, name in ['name']))"
            type: object
            x-kubernetes-preserve-unknown-fields: true
            x-kubernetes-validations:
            - message: >-
                has an unknown field; the fields here are connectionSecretTemplate,
                forProvider, initProvider, keepDeleted, managementPolicies, onVanished, providerConfigRef,
                writeConnectionSecretToRef
              rule: "[dyn(self)].all(fields, fields.all(name, name in ['connectionSecretTemplate', 'forProvider', 'initProvider', 'keepDeleted', 'managementPolicies', 'onVanished', 'providerConfigRef', 'writeConnectionSecretToRef']))"
          status:
            default:
              observedGeneration: -1
            description: What was last observed.
            properties:
              atProvider:
                description: "The outside object: every settable field, and those that can only be observed."
                properties:
                  awaitsSafeguards:
                    description: >-
                      True from a promotion until the backup settings of a new primary are sent, and
                      false while they are applied.
                    type: boolean
                  connectionName:
                    description: "`project:region:name`, for Cloud SQL connectors."
                    type: string
                  copiedFrom:
                    description: >-
                      The name of the instance that it is a copy of, or was a replica of. Empty if
                      Cloud SQL no longer shows that.
                    type: string
                  databaseCenterIntegrationEnabled:
                    description: Whether the instance reports to Database Center.
                    type: boolean
                  databaseInstalledVersion:
                    description: The version with its minor part.
                    type: string
                  databaseVersion:
                    description: >-
                      The engine and its version, such as `POSTGRES_17` or `MYSQL_8_4`. Raising the
                      version upgrades the instance in place.
                    type: string
                  diskEncryptionConfiguration:
                    description: Encryption with a key of your own.
                    properties:
                      kmsKeyName:
                        description: The Cloud KMS key's resource name.
                        type: string
                    type: object
                  dnsName:
                    description: The instance's name in DNS, with Private Service Connect.
                    type: string
                  gceZone:
                    description: The zone that the instance runs in.
                    type: string
                  hasSignedIn:
                    description: >-
                      With the `already-set` annotation, set once the password has been seen to sign
                      in.
                    type: boolean
                  inheritedNetworks:
                    description: "On a replica: the networks and projects that have their way in from its primary, and lose it with that."
                    items:
                      type: string
                    type: array
                  instanceType:
                    description: "`CLOUD_SQL_INSTANCE` or `READ_REPLICA_INSTANCE`."
                    type: string
                  ipAddresses:
                    description: The instance's addresses.
                    items:
                      properties:
                        ipAddress:
                          description: The address.
                          type: string
                        type:
                          description: "`PRIMARY` (public), `PRIVATE` or `OUTGOING`."
                          type: string
                      type: object
                    type: array
                  keepsBackupsOn:
                    description: "Set while the spec's `backupConfiguration.enabled: false` dates from the instance's time as a replica."
                    type: boolean
                  lacksRoot:
                    description: Set while a MySQL instance has no `root@%`.
                    type: boolean
                  lastRestore:
                    description: When a backup was last restored over the instance.
                    type: string
                  madeFrom:
                    description: The `source` that it was made from.
                    type: string
                  maintenanceVersion:
                    description: >-
                      The lowest acceptable maintenance version. Google moves the instance to later
                      versions by itself.
                    type: string
                  masterInstanceName:
                    description: Makes this a replica of the instance with that name in Cloud SQL.
                    type: string
                  name:
                    description: The instance's name in Cloud SQL.
                    type: string
                  precheck:
                    description: The last check for a major upgrade that has yet to be made.
                    properties:
                      operation:
                        description: The name of Cloud SQL's operation, which holds the findings.
                        type: string
                      request:
                        description: >-
                          What the annotation `crossplane.io/reconcile-requested-at` said. A new value
                          has the check made again.
                        type: string
                    type: object
                  promoted:
                    description: Set once `promote` has had its effect.
                    type: boolean
                  pscServiceAttachmentLink:
                    description: The service attachment for Private Service Connect.
                    type: string
                  recoveryWindow:
                    description: The times that a copy of it can go back to, while point-in-time recovery is on.
                    properties:
                      checkedAt:
                        description: When the provider last asked, which it does once an hour.
                        type: string
                      earliest:
                        description: The earliest `pointInTime`.
                        type: string
                      latest:
                        description: The latest, as of `checkedAt`. It follows the clock while the instance runs.
                        type: string
                    type: object
                  region:
                    description: >-
                      The region, such as `europe-west1`. A replica or a copy defaults to the region
                      of its original.
                    type: string
                  replicaNames:
                    description: The names of the instance's read replicas.
                    items:
                      type: string
                    type: array
                  secondaryGceZone:
                    description: The zone of its standby.
                    type: string
                  serviceAccountEmailAddress:
                    description: The Google identity that the instance acts as.
                    type: string
                  settings:
                    description: >-
                      The instance's settings. A Cloud SQL setting that has no field here is left as
                      it is.
                    properties:
                      activationPolicy:
                        description: "`NEVER` stops the instance."
                        type: string
                      autoUpgradeEnabled:
                        description: "For MySQL 8.0: whether Google raises the minor version. It cannot be turned off again."
                        type: boolean
                      availabilityType:
                        description: "`REGIONAL` keeps a standby in a second zone."
                        type: string
                      backupConfiguration:
                        description: >-
                          Backups and point-in-time recovery. On a replica, only `binaryLogEnabled`
                          applies.
                        properties:
                          backupRetentionSettings:
                            description: How many backups are kept.
                            properties:
                              retainedBackups:
                                description: The number of backups.
                                type: integer
                              retentionUnit:
                                description: The unit of `retainedBackups`.
                                type: string
                            type: object
                          binaryLogEnabled:
                            description: Point-in-time recovery for MySQL, whose replicas need it too.
                            type: boolean
                          enabled:
                            description: Whether a backup is made every day.
                            type: boolean
                          location:
                            description: Where the backups are kept.
                            type: string
                          pointInTimeRecoveryEnabled:
                            description: Point-in-time recovery for PostgreSQL.
                            type: boolean
                          startTime:
                            description: When the daily backup starts, as `HH:MM` in UTC.
                            type: string
                          transactionLogRetentionDays:
                            description: How many days back a recovery can go.
                            type: integer
                        type: object
                      connectionPoolConfig:
                        description: Managed connection pooling.
                        properties:
                          connectionPoolingEnabled:
                            description: Whether managed connection pooling is on.
                            type: boolean
                          flags:
                            description: The pooler's flags, such as `max_pool_size`.
                            items:
                              properties:
                                name:
                                  description: The flag's name, such as `max_connections`.
                                  type: string
                                value:
                                  description: "The flag's value, always as a string: `\"100\"`, `\"on\"`."
                                  type: string
                              type: object
                            type: array
                        type: object
                      connectorEnforcement:
                        description: "`REQUIRED` admits only Cloud SQL connectors."
                        type: string
                      dataApiAccess:
                        description: "`ALLOW_DATA_API` lets authorized callers run SQL through the Admin API, even on a private instance."
                        type: string
                      dataCacheConfig:
                        description: The data cache of `ENTERPRISE_PLUS`.
                        properties:
                          dataCacheEnabled:
                            description: Whether the data cache is on.
                            type: boolean
                        type: object
                      dataDiskProvisionedIops:
                        description: "For a Hyperdisk: operations a second."
                        type: integer
                      dataDiskProvisionedThroughput:
                        description: "For a Hyperdisk: MiB a second."
                        type: integer
                      dataDiskSizeGb:
                        description: >-
                          The disk's size in GB. A disk can grow and cannot shrink. With
                          `storageAutoResize`, this is the minimum.
                        type: integer
                      dataDiskType:
                        description: >-
                          The kind of disk. An SSD becomes a Hyperdisk with a tier that needs one, and an
                          HDD cannot be changed.
                        type: string
                      databaseFlags:
                        description: The engine's flags. Changing some flags restarts the instance.
                        items:
                          properties:
                            name:
                              description: The flag's name, such as `max_connections`.
                              type: string
                            value:
                              description: "The flag's value, always as a string: `\"100\"`, `\"on\"`."
                              type: string
                          type: object
                        type: array
                      deletionProtectionEnabled:
                        description: Blocks the deletion of the instance, and of its Databases.
                        type: boolean
                      denyMaintenancePeriods:
                        description: The periods in which Google may not do maintenance.
                        items:
                          properties:
                            endDate:
                              description: The period's last day, in the same form as `startDate`.
                              type: string
                            startDate:
                              description: "The period's first day: `yyyy-mm-dd`, or for every year `mm-dd` or `0-mm-dd`."
                              type: string
                            time:
                              description: When the period starts and ends on those days, as `HH:MM:SS` in UTC.
                              type: string
                          type: object
                        type: array
                      edition:
                        description: >-
                          The edition, which must suit the tier. From PostgreSQL 16 and MySQL 8.4 on,
                          Google's default is `ENTERPRISE_PLUS`.
                        type: string
                      enableDataplexIntegration:
                        description: Whether Dataplex may read the schemas.
                        type: boolean
                      enableGoogleMlIntegration:
                        description: Whether queries may call Vertex AI.
                        type: boolean
                      finalBackupConfig:
                        description: A last backup when the instance is deleted.
                        properties:
                          enabled:
                            description: Whether a final backup is made.
                            type: boolean
                          retentionDays:
                            description: How many days the final backup is kept. Google's default is 30.
                            type: integer
                        type: object
                      insightsConfig:
                        description: Query insights.
                        properties:
                          enhancedQueryInsightsEnabled:
                            description: Whether the enhanced insights of `ENTERPRISE_PLUS` are on.
                            type: boolean
                          queryInsightsEnabled:
                            description: Whether query insights are on.
                            type: boolean
                          queryPlansPerMinute:
                            description: How many plans are sampled each minute.
                            type: integer
                          queryStringLength:
                            description: How many bytes of each query are kept.
                            type: integer
                          recordApplicationTags:
                            description: Whether application tags are recorded.
                            type: boolean
                          recordClientAddress:
                            description: Whether clients' addresses are recorded.
                            type: boolean
                        type: object
                      ipConfiguration:
                        description: Addresses, networks and TLS.
                        properties:
                          allocatedIpRange:
                            description: The name of the range that the private address comes from.
                            type: string
                          authorizedNetworks:
                            description: Who may reach the public address. If set, this is the whole list.
                            items:
                              properties:
                                expirationTime:
                                  description: When the entry lapses, in RFC 3339.
                                  type: string
                                name:
                                  description: A label for the entry.
                                  type: string
                                value:
                                  description: An address or a CIDR range.
                                  type: string
                              type: object
                            type: array
                          customSubjectAlternativeNames:
                            description: "For `CUSTOMER_MANAGED_CAS_CA`: more DNS names for the server's certificate."
                            items:
                              type: string
                            type: array
                          enablePrivatePathForGoogleCloudServices:
                            description: Whether Google's own services, such as BigQuery, may use the private address.
                            type: boolean
                          ipv4Enabled:
                            description: >-
                              Whether the instance has a public address. Turning this off and on again gives
                              a different address.
                            type: boolean
                          privateNetwork:
                            description: "The VPC network for a private address: `projects/<project>/global/networks/<name>`."
                            type: string
                          pscConfig:
                            description: Private Service Connect.
                            properties:
                              allowedConsumerProjects:
                                description: The projects that may connect.
                                items:
                                  type: string
                                type: array
                              networkAttachmentUri:
                                description: "For outbound connections: `projects/<project>/regions/<region>/networkAttachments/<name>`."
                                type: string
                              pscAutoConnectionPolicyEnabled:
                                description: Whether Google makes the service connection policy for those endpoints.
                                type: boolean
                              pscAutoConnections:
                                description: The networks in which Google makes an endpoint.
                                items:
                                  properties:
                                    consumerNetwork:
                                      description: "`projects/<project>/global/networks/<name>`."
                                      type: string
                                    consumerProject:
                                      description: The service project, if the network is a Shared VPC.
                                      type: string
                                  type: object
                                type: array
                              pscAutoDnsEnabled:
                                description: Whether Google makes a DNS record in those networks.
                                type: boolean
                              pscEnabled:
                                description: Whether Private Service Connect is on.
                                type: boolean
                              pscWriteEndpointDnsEnabled:
                                description: Whether Google also makes a DNS record that follows the primary.
                                type: boolean
                            type: object
                          serverCaMode:
                            description: >-
                              Which authority signs the server's certificate. There is no way back to
                              `GOOGLE_MANAGED_INTERNAL_CA`.
                            type: string
                          serverCaPool:
                            description: "For `CUSTOMER_MANAGED_CAS_CA`: `projects/<project>/locations/<region>/caPools/<name>`."
                            type: string
                          serverCertificateRotationMode:
                            description: Whether Google renews a certificate from a CAS authority during maintenance.
                            type: string
                          sslMode:
                            description: Whether connections must be encrypted.
                            type: string
                        type: object
                      locationPreference:
                        description: >-
                          The zones of the instance and its standby. If a failover swaps the two, the
                          provider does not swap them back.
                        properties:
                          secondaryZone:
                            description: The standby's zone. Google drops it unless the instance is `REGIONAL`.
                            type: string
                          zone:
                            description: The instance's zone, such as `europe-west1-b`.
                            type: string
                        type: object
                      maintenanceWindow:
                        description: When Google may restart the instance for maintenance.
                        properties:
                          day:
                            description: "The day of the week: 1 is Monday, and 7 is Sunday. 0 means any day. `day: 0` with `hour: 0` removes the window."
                            type: integer
                          hour:
                            description: The hour in UTC.
                            type: integer
                          updateTrack:
                            description: How soon the instance is updated after Google releases an update.
                            type: string
                        type: object
                      passwordValidationPolicy:
                        description: Rules for the passwords of built-in users.
                        properties:
                          complexity:
                            description: Asks for upper case, lower case, a digit and one other character.
                            type: string
                          disallowUsernameSubstring:
                            description: Whether a password may not contain the user's name.
                            type: boolean
                          enablePasswordPolicy:
                            description: Whether these rules apply.
                            type: boolean
                          minLength:
                            description: The minimum number of characters. A generated password has 36.
                            type: integer
                          passwordChangeInterval:
                            description: "For PostgreSQL: the minimum time between two changes of a password, such as `3600s`."
                            type: string
                          reuseInterval:
                            description: How many earlier passwords may not be used again.
                            type: integer
                        type: object
                      replicationLagMaxSeconds:
                        description: "For a MySQL replica: the lag in seconds at which Google re-creates the replica."
                        type: integer
                      retainBackupsOnDelete:
                        description: Whether backups outlive the instance.
                        type: boolean
                      storageAutoResize:
                        description: Whether Google grows the disk as it fills.
                        type: boolean
                      storageAutoResizeLimit:
                        description: The size in GB at which the disk stops growing. 0 means no limit.
                        type: integer
                      tier:
                        description: >-
                          The machine, such as `db-custom-2-7680` or `db-perf-optimized-N-2`. A replica
                          or a copy defaults to the tier of its original.
                        type: string
                      userLabels:
                        additionalProperties:
                          type: string
                        description: >-
                          The instance's labels. `stowage-owner` is reserved for the provider. With more
                          than 50 labels in all, backups can fail.
                        type: object
                    type: object
                  settingsVersion:
                    description: Changes with every change to the settings.
                    type: string
                  state:
                    description: Such as `PENDING_CREATE` or `RUNNABLE`. A stopped instance is `RUNNABLE` too.
                    type: string
                  timeline:
                    description: >-
                      On a server of your own, its timeline at the last look. A failover starts
                      another.
                    type: string
                  warnings:
                    description: What its owner should know. Each is also an event, once.
                    items:
                      type: string
                    type: array
                  wasReplica:
                    description: Set on a primary that has been a replica.
                    type: boolean
                type: object
              bornOpen:
                description: >-
                  What opens the data without the spec's asking, and has since the object was
                  made. It does not count as drift.
                items:
                  type: string
                type: array
              brake:
                description: Updates that did not take.
                properties:
                  carried:
                    description: The paths that the running update carries.
                    items:
                      type: string
                    type: array
                  failure:
                    description: Why the last operation failed.
                    type: string
                  misses:
                    additionalProperties:
                      maximum: 255
                      minimum: 0
                      type: integer
                    description: How many finished updates each path has outlived.
                    type: object
                  spec:
                    default: ""
                    description: A digest of the `forProvider` that this record is about.
                    type: string
                type: object
              conditions:
                description: "`Ready` says whether it can be used, and `Synced` whether the spec is being honoured. `AccessVerified` appears, as false, while somebody may have a way in that the provider cannot check or end."
                items:
                  properties:
                    lastTransitionTime:
                      description: When the status last changed.
                      format: date-time
                      type: string
                    message:
                      description: The reason in full, with the remedy.
                      type: string
                    observedGeneration:
                      description: The generation of the spec that this is about.
                      format: int64
                      type: integer
                    reason:
                      description: The reason for the status, in one word.
                      type: string
                    status:
                      description: "`True`, `False` or `Unknown`."
                      type: string
                    type:
                      description: What the condition is about.
                      type: string
                  required:
                  - type
                  - status
                  - reason
                  - lastTransitionTime
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              connectionSecrets:
                description: >-
                  The names of its connection Secret, oldest first. There is more than one only
                  during a rename.
                items:
                  type: string
                type: array
              createPending:
                description: >-
                  It was found absent under a config with limits, and has not been whole since.
                  Only then is what exists given their defaults and judged as a whole.
                type: boolean
              credentialLock:
                description: >-
                  Set while a provider is changing the credential, so that no other provider does
                  so at the same time.
                properties:
                  holder:
                    default: ""
                    description: The provider's process.
                    type: string
                  renewedAt:
                    default: ""
                    description: >-
                      When the holder last showed that it is alive. Another provider takes over once
                      this stops changing.
                    type: string
                type: object
              drift:
                description: Differences from the spec that are being left as they are.
                items:
                  type: string
                type: array
              filledValues:
                additionalProperties:
                  type: string
                description: What late-init has put at a managed path, as JSON. A replace does not remove it.
                type: object
              fingerprint:
                description: >-
                  A digest of the outside object as it was when last in sync. After a restart,
                  the first list is held against it.
                type: string
              inForce:
                additionalProperties:
                  type: string
                description: >-
                  The value in force, as JSON, of each limited field that only steers the
                  provider. An edit that is over the limit leaves it so.
                type: object
              lastHandledReconcileAt:
                description: The last value of `crossplane.io/reconcile-requested-at` that was acted on.
                type: string
              lastHandledRecreate:
                description: The last value of `stowage.crossplane.io/recreate` that was used up.
                type: string
              lastSeen:
                description: >-
                  Where the outside object was last seen. If it is not found, this decides
                  whether it is made again.
                properties:
                  backend:
                    description: The back end's address. Unset if an older release saw it.
                    type: string
                  holdsData:
                    description: Whether it held data, so that a new one would not replace it.
                    type: boolean
                  name:
                    description: Its external name.
                    type: string
                  parent:
                    description: The names of what it lives in or refers to.
                    type: string
                  unfinished:
                    description: Whether its creation has yet to be seen to end.
                    type: boolean
                type: object
              managedPaths:
                description: >-
                  The map keys, lists and clearable fields that the spec has held. One that
                  leaves the spec is removed outside.
                items:
                  type: string
                type: array
              mayHaveGuests:
                description: Another namespace has been admitted, and may not have been shut out yet.
                type: boolean
              observedAnnotations:
                description: A digest of the annotations that this status answers.
                type: string
              observedGeneration:
                description: The generation of the spec that this status answers.
                format: int64
                type: integer
              operation:
                description: The back end's operation that is still running.
                type: string
              password:
                description: Which credential the provider last set.
                properties:
                  changedAt:
                    description: >-
                      When the provider last set a new credential or retired one. An earlier copy of
                      the parent may take one that has ended.
                    type: string
                  id:
                    default: ""
                    description: A salted digest of the credential. Empty while it is unknown which one is set.
                    type: string
                  lastSettled:
                    description: >-
                      The digest of the last credential that was the only one to work. Setting that
                      again is no change.
                    type: string
                  overlapping:
                    description: After a rotation, whether an older credential may still work.
                    type: boolean
                  pending:
                    default: false
                    description: Whether the operation that sets the credential is still running.
                    type: boolean
                  retirement:
                    description: How the overlap ends. The Secret says the same, and may be gone by then.
                    properties:
                      at:
                        description: When all others are to stop working.
                        type: string
                      turn:
                        description: The turn of the credential that is to go on working.
                        minimum: 0
                        type: integer
                    required:
                    - turn
                    - at
                    type: object
                  setAt:
                    description: The outside object that the credential was set for.
                    properties:
                      backend:
                        description: The back end's address. Unset if an older release saw it.
                        type: string
                      name:
                        description: Its external name.
                        type: string
                      parent:
                        description: The names of what it lives in or refers to.
                        type: string
                    type: object
                  setFor:
                    description: Where earlier releases stored `setAt`, as `backend/parent/name`.
                    type: string
                  staged:
                    description: The digest of the newest credential that may have been sent.
                    type: string
                type: object
              references:
                additionalProperties:
                  properties:
                    namespace:
                      description: The namespace whose mark the outside object must carry.
                      type: string
                    resource:
                      description: The name of the target's resource, for a reference that may be changed.
                      type: string
                    value:
                      description: The target's external name.
                      type: string
                  required:
                  - value
                  - namespace
                  type: object
                description: What each reference last resolved to.
                type: object
              savedAnnotations:
                additionalProperties:
                  type: string
                description: >-
                  A copy of the annotations that the provider relies on. It puts them back after
                  a `kubectl replace`.
                type: object
            type: object
        required:
        - spec
        type: object
        x-kubernetes-preserve-unknown-fields: true
        x-kubernetes-validations:
        - message: >-
            has an unknown field; the fields here are apiVersion, kind, metadata, spec,
            status
          rule: "[dyn(self)].all(fields, fields.all(name, name in ['apiVersion', 'kind', 'metadata', 'spec', 'status']))"
    served: true
    storage: true
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: databases.sql.stowage.m.crossplane.io
spec:
  group: sql.stowage.m.crossplane.io
  names:
    categories:
    - crossplane
    - managed
    - stowage
    kind: Database
    plural: databases
    shortNames:
    - stdb
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=='Ready')].status
      name: READY
      type: string
    - jsonPath: .status.conditions[?(@.type=='Synced')].status
      name: SYNCED
      type: string
    - jsonPath: .metadata.annotations.crossplane\.io/external-name
      name: EXTERNAL-NAME
      type: string
    - jsonPath: .status.atProvider.instance
      name: INSTANCE
      type: string
    - jsonPath: .status.conditions[?(@.type=='Synced')].reason
      name: REASON
      priority: 1
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: AGE
      type: date
    name: v1beta1
    schema:
      openAPIV3Schema:
        description: A database in a Cloud SQL instance, or on the config's own PostgreSQL server.
        properties:
          spec:
            default: {}
            description: What should exist outside, and how far the provider may go to make it so.
            properties:
              connectionSecretTemplate:
                description: Labels, annotations and further keys for the connection Secret.
                properties:
                  annotations:
                    additionalProperties:
                      type: string
                    description: Annotations for the Secret.
                    type: object
                  data:
                    additionalProperties:
                      type: string
                    description: >-
                      Further keys. `${name}` stands for one of the kind's own keys, and `$$` for a
                      dollar sign. After the name and a vertical bar, `url` escapes the value for a URL,
                      and `json` quotes it for JSON or YAML.
                    type: object
                  labels:
                    additionalProperties:
                      type: string
                    description: Labels for the Secret.
                    type: object
                type: object
                x-kubernetes-preserve-unknown-fields: true
                x-kubernetes-validations:
                - message: has an unknown field; the fields here are annotations, data, labels
                  rule: "[dyn(self)].all(fields, fields.all(name, name in ['annotations', 'data', 'labels']))"
              forProvider:
                default: {}
                description: The desired state. The provider does not enforce a field that is unset.
                properties:
                  charset:
                    description: The character set. On Cloud SQL, PostgreSQL takes only `UTF8`.
                    type: string
                  collation:
                    description: >-
                      The collation, or a locale of your own server's. On Cloud SQL, PostgreSQL takes
                      only `en_US.UTF8`.
                    type: string
                  extensions:
                    description: >-
                      The PostgreSQL extensions to install. On Cloud SQL this needs `instanceRef`,
                      and the provider must be able to reach the instance's address. An extension that is
                      removed from the list is dropped, unless something depends on it.
                    items:
                      maxLength: 63
                      minLength: 1
                      type: string
                    maxItems: 64
                    type: array
                    x-kubernetes-list-type: set
                  forceDestroy:
                    description: >-
                      Whether the database may be deleted although its instance has deletion
                      protection.
                    type: boolean
                  instance:
                    description: >-
                      The instance's name in Cloud SQL. Changing the name switches this resource to
                      the other instance. Under a config with `sql.postgres`, name no instance.
                    maxLength: 98
                    type: string
                  instanceRef:
                    description: >-
                      The DatabaseInstance. Changing the reference switches this resource to the
                      other instance. No data is copied, and the old instance is left as it is.
                    properties:
                      name:
                        description: The target's name.
                        maxLength: 253
                        pattern: ^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$
                        type: string
                      namespace:
                        description: >-
                          The target's namespace, if it is another. The target's annotation
                          `stowage.crossplane.io/allowed-namespaces` must admit this resource's namespace.
                        maxLength: 63
                        pattern: ^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$
                        type: string
                    required:
                    - name
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    x-kubernetes-validations:
                    - message: has an unknown field; the fields here are name, namespace
                      rule: "[dyn(self)].all(fields, fields.all(name, name in ['name', 'namespace', '__namespace__']))"
                  instanceSelector:
                    description: >-
                      Selects a DatabaseInstance by its labels. The choice is made once, and is
                      written to `instanceRef`.
                    properties:
                      matchControllerRef:
                        description: Whether the target must have the same controller, such as a composite.
                        type: boolean
                      matchLabels:
                        additionalProperties:
                          type: string
                        description: Labels that the target must carry.
                        type: object
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    x-kubernetes-validations:
                    - message: has an unknown field; the fields here are matchControllerRef, matchLabels
                      rule: "[dyn(self)].all(fields, fields.all(name, name in ['matchControllerRef', 'matchLabels']))"
                type: object
                x-kubernetes-preserve-unknown-fields: true
                x-kubernetes-validations:
                - message: one of instance, instanceRef, instanceSelector must stay; make a new resource
                  rule: >-
                    has(self.instance) || has(self.instanceRef) || has(self.instanceSelector) ||
                    !(has(oldSelf.instance) || has(oldSelf.instanceRef) ||
                    has(oldSelf.instanceSelector))
                - message: >-
                    has an unknown field; the fields here are charset, collation, extensions,
                    forceDestroy, instance, instanceRef, instanceSelector
                  rule: "[dyn(self)].all(fields, fields.all(name, name in ['charset', 'collation', 'extensions', 'forceDestroy', 'instance', 'instanceRef', 'instanceSelector']))"
              initProvider:
                description: >-
                  Values that apply at creation only. `forProvider` wins, and later differences
                  are not drift.
                properties:
                  charset:
                    description: The character set. On Cloud SQL, PostgreSQL takes only `UTF8`.
                    type: string
                  collation:
                    description: >-
                      The collation, or a locale of your own server's. On Cloud SQL, PostgreSQL takes
                      only `en_US.UTF8`.
                    type: string
                  extensions:
                    description: >-
                      The PostgreSQL extensions to install. On Cloud SQL this needs `instanceRef`,
                      and the provider must be able to reach the instance's address. An extension that is
                      removed from the list is dropped, unless something depends on it.
                    items:
                      maxLength: 63
                      minLength: 1
                      type: string
                    maxItems: 64
                    type: array
                    x-kubernetes-list-type: set
                type: object
                x-kubernetes-preserve-unknown-fields: true
                x-kubernetes-validations:
                - message: has an unknown field; the fields here are charset, collation, extensions
                  rule: "[dyn(self)].all(fields, fields.all(name, name in ['charset', 'collation', 'extensions']))"
              keepDeleted:
                description: >-
                  How long the data is kept after this resource is deleted, such as `30d`. `0s`
                  deletes it at once. The default is the config's `keepDeleted`.
                maxLength: 32
                minLength: 2
                pattern: ^([0-9]{1,4}d)?([0-9]{1,5}h)?([0-9]{1,7}m)?([0-9]{1,9}s)?$
                type: string
              managementPolicies:
                default:
                - "*"
                description: >-
                  What the provider may do. Without `Delete`, the outside object outlives this
                  resource. An empty list pauses the resource.
                items:
                  enum:
                  - Observe
                  - Create
                  - Update
                  - Delete
                  - LateInitialize
                  - "*"
                  type: string
                type: array
              onVanished:
                description: What to do when an outside object that held data is gone. The default is `Halt`.
                enum:
                - Halt
                - Recreate
                type: string
              providerConfigRef:
                default:
                  kind: ClusterProviderConfig
                  name: default
                description: The config that says where the back end is and how to sign in.
                properties:
                  kind:
                    description: A `ProviderConfig` is looked up in the resource's own namespace.
                    enum:
                    - ProviderConfig
                    - ClusterProviderConfig
                    type: string
                  name:
                    description: The config's name.
                    type: string
                required:
                - kind
                - name
                type: object
                x-kubernetes-preserve-unknown-fields: true
                x-kubernetes-validations:
                - message: >-
                    has an unknown field; the fields here are kind, name, and there is no
                    providerConfigRef.namespace
                  rule: "[dyn(self)].all(fields, fields.all(name, name in ['kind', 'name']))"
              writeConnectionSecretToRef:
                description: The Secret, in this namespace, that receives the connection details.
                properties:
                  name:
                    description: The name of an object in this namespace.
                    maxLength: 253
                    pattern: ^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$
                    type: string
                required:
                - name
                type: object
                x-kubernetes-preserve-unknown-fields: true
                x-kubernetes-validations:
                - message: >-
                    has an unknown field; the fields here are name, and there is no
                    writeConnectionSecretToRef.namespace
                  rule: "[dyn(self)].all(fields, fields.all(name, name in ['name']))"
            type: object
            x-kubernetes-preserve-unknown-fields: true
            x-kubernetes-validations:
            - message: >-
                has an unknown field; the fields here are connectionSecretTemplate,
                forProvider, initProvider, keepDeleted, managementPolicies, onVanished, providerConfigRef,
                writeConnectionSecretToRef
              rule: "[dyn(self)].all(fields, fields.all(name, name in ['connectionSecretTemplate', 'forProvider', 'initProvider', 'keepDeleted', 'managementPolicies', 'onVanished', 'providerConfigRef', 'writeConnectionSecretToRef']))"
          status:
            default:
              observedGeneration: -1
            description: What was last observed.
            properties:
              atProvider:
                description: "The outside object: every settable field, and those that can only be observed."
                properties:
                  charset:
                    description: The character set. On Cloud SQL, PostgreSQL takes only `UTF8`.
                    type: string
                  collation:
                    description: >-
                      The collation, or a locale of your own server's. On Cloud SQL, PostgreSQL takes
                      only `en_US.UTF8`.
                    type: string
                  extensions:
                    description: >-
                      The PostgreSQL extensions to install. On Cloud SQL this needs `instanceRef`,
                      and the provider must be able to reach the instance's address. An extension that is
                      removed from the list is dropped, unless something depends on it.
                    items:
                      type: string
                    type: array
                  instance:
                    description: >-
                      The instance's name in Cloud SQL. Changing the name switches this resource to
                      the other instance. Under a config with `sql.postgres`, name no instance.
                    type: string
                  name:
                    description: The database's name.
                    type: string
                  server:
                    description: The system identifier of the PostgreSQL server of your own that it is on.
                    type: string
                type: object
              bornOpen:
                description: >-
                  What opens the data without the spec's asking, and has since the object was
                  made. It does not count as drift.
                items:
                  type: string
                type: array
              brake:
                description: Updates that did not take.
                properties:
                  carried:
                    description: The paths that the running update carries.
                    items:
                      type: string
                    type: array
                  failure:
                    description: Why the last operation failed.
                    type: string
                  misses:
                    additionalProperties:
                      maximum: 255
                      minimum: 0
                      type: integer
                    description: How many finished updates each path has outlived.
                    type: object
                  spec:
                    default: ""
                    description: A digest of the `forProvider` that this record is about.
                    type: string
                type: object
              conditions:
                description: "`Ready` says whether it can be used, and `Synced` whether the spec is being honoured. `AccessVerified` appears, as false, while somebody may have a way in that the provider cannot check or end."
                items:
                  properties:
                    lastTransitionTime:
                      description: When the status last changed.
                      format: date-time
                      type: string
                    message:
                      description: The reason in full, with the remedy.
                      type: string
                    observedGeneration:
                      description: The generation of the spec that this is about.
                      format: int64
                      type: integer
                    reason:
                      description: The reason for the status, in one word.
                      type: string
                    status:
                      description: "`True`, `False` or `Unknown`."
                      type: string
                    type:
                      description: What the condition is about.
                      type: string
                  required:
                  - type
                  - status
                  - reason
                  - lastTransitionTime
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              connectionSecrets:
                description: >-
                  The names of its connection Secret, oldest first. There is more than one only
                  during a rename.
                items:
                  type: string
                type: array
              createPending:
                description: >-
                  It was found absent under a config with limits, and has not been whole since.
                  Only then is what exists given their defaults and judged as a whole.
                type: boolean
              drift:
                description: Differences from the spec that are being left as they are.
                items:
                  type: string
                type: array
              filledValues:
                additionalProperties:
                  type: string
                description: What late-init has put at a managed path, as JSON. A replace does not remove it.
                type: object
              fingerprint:
                description: >-
                  A digest of the outside object as it was when last in sync. After a restart,
                  the first list is held against it.
                type: string
              inForce:
                additionalProperties:
                  type: string
                description: >-
                  The value in force, as JSON, of each limited field that only steers the
                  provider. An edit that is over the limit leaves it so.
                type: object
              lastHandledReconcileAt:
                description: The last value of `crossplane.io/reconcile-requested-at` that was acted on.
                type: string
              lastHandledRecreate:
                description: The last value of `stowage.crossplane.io/recreate` that was used up.
                type: string
              lastSeen:
                description: >-
                  Where the outside object was last seen. If it is not found, this decides
                  whether it is made again.
                properties:
                  backend:
                    description: The back end's address. Unset if an older release saw it.
                    type: string
                  holdsData:
                    description: Whether it held data, so that a new one would not replace it.
                    type: boolean
                  name:
                    description: Its external name.
                    type: string
                  parent:
                    description: The names of what it lives in or refers to.
                    type: string
                  unfinished:
                    description: Whether its creation has yet to be seen to end.
                    type: boolean
                type: object
              managedPaths:
                description: >-
                  The map keys, lists and clearable fields that the spec has held. One that
                  leaves the spec is removed outside.
                items:
                  type: string
                type: array
              mayHaveGuests:
                description: Another namespace has been admitted, and may not have been shut out yet.
                type: boolean
              observedAnnotations:
                description: A digest of the annotations that this status answers.
                type: string
              observedGeneration:
                description: The generation of the spec that this status answers.
                format: int64
                type: integer
              operation:
                description: The back end's operation that is still running.
                type: string
              references:
                additionalProperties:
                  properties:
                    namespace:
                      description: The namespace whose mark the outside object must carry.
                      type: string
                    resource:
                      description: The name of the target's resource, for a reference that may be changed.
                      type: string
                    value:
                      description: The target's external name.
                      type: string
                  required:
                  - value
                  - namespace
                  type: object
                description: What each reference last resolved to.
                type: object
              savedAnnotations:
                additionalProperties:
                  type: string
                description: >-
                  A copy of the annotations that the provider relies on. It puts them back after
                  a `kubectl replace`.
                type: object
            type: object
        required:
        - spec
        type: object
        x-kubernetes-preserve-unknown-fields: true
        x-kubernetes-validations:
        - message: >-
            has an unknown field; the fields here are apiVersion, kind, metadata, spec,
            status
          rule: "[dyn(self)].all(fields, fields.all(name, name in ['apiVersion', 'kind', 'metadata', 'spec', 'status']))"
    served: true
    storage: true
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: users.sql.stowage.m.crossplane.io
spec:
  group: sql.stowage.m.crossplane.io
  names:
    categories:
    - crossplane
    - managed
    - stowage
    kind: User
    plural: users
    shortNames:
    - stuser
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=='Ready')].status
      name: READY
      type: string
    - jsonPath: .status.conditions[?(@.type=='Synced')].status
      name: SYNCED
      type: string
    - jsonPath: .metadata.annotations.crossplane\.io/external-name
      name: EXTERNAL-NAME
      type: string
    - jsonPath: .status.atProvider.instance
      name: INSTANCE
      type: string
    - jsonPath: .status.atProvider.databases
      name: DATABASES
      type: string
    - jsonPath: .status.conditions[?(@.type=='Synced')].reason
      name: REASON
      priority: 1
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: AGE
      type: date
    name: v1beta1
    schema:
      openAPIV3Schema:
        description: A user of a Cloud SQL instance, or of the config's own PostgreSQL server.
        properties:
          spec:
            default: {}
            description: What should exist outside, and how far the provider may go to make it so.
            properties:
              connectionSecretTemplate:
                description: Labels, annotations and further keys for the connection Secret.
                properties:
                  annotations:
                    additionalProperties:
                      type: string
                    description: Annotations for the Secret.
                    type: object
                  data:
                    additionalProperties:
                      type: string
                    description: >-
                      Further keys. `${name}` stands for one of the kind's own keys, and `$$` for a
                      dollar sign. After the name and a vertical bar, `url` escapes the value for a URL,
                      and `json` quotes it for JSON or YAML.
                    type: object
                  labels:
                    additionalProperties:
                      type: string
                    description: Labels for the Secret.
                    type: object
                type: object
                x-kubernetes-preserve-unknown-fields: true
                x-kubernetes-validations:
                - message: has an unknown field; the fields here are annotations, data, labels
                  rule: "[dyn(self)].all(fields, fields.all(name, name in ['annotations', 'data', 'labels']))"
              forProvider:
                default: {}
                description: The desired state. The provider does not enforce a field that is unset.
                properties:
                  access:
                    description: "Confines the user to these databases. It is required on a server of your own. On Cloud SQL it needs `instanceRef`, and the provider must be able to reach the instance's address. Removing the list revokes every entry and leaves the user with no rights: it does not get the rights of an unconfined user back."
                    items:
                      properties:
                        database:
                          description: >-
                            The database's name in the instance. If the database does not exist yet, the
                            User waits for it.
                          maxLength: 63
                          minLength: 1
                          type: string
                        level:
                          description: "`ReadOnly` selects, `ReadWrite` also changes rows, and `Owner` also makes, alters and drops tables."
                          enum:
                          - ReadOnly
                          - ReadWrite
                          - Owner
                          type: string
                      required:
                      - database
                      - level
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      x-kubernetes-validations:
                      - message: has an unknown field; the fields here are database, level
                        rule: "[dyn(self)].all(fields, fields.all(name, name in ['database', 'level']))"
                    maxItems: 64
                    type: array
                    x-kubernetes-list-map-keys:
                    - database
                    x-kubernetes-list-type: map
                  connectionLimit:
                    description: >-
                      The most sessions that the user may have at one time. This needs `access`. On
                      PostgreSQL, each of a rotation's two logins has this limit.
                    format: int32
                    minimum: 1
                    type: integer
                  databaseRoles:
                    description: >-
                      The roles that the user gets in place of `cloudsqlsuperuser`. They must exist
                      in the instance. The provider cannot read them back, so it does not notice a
                      change made by hand. Cannot be combined with `access`.
                    items:
                      maxLength: 63
                      minLength: 1
                      type: string
                    maxItems: 64
                    minItems: 1
                    type: array
                    x-kubernetes-list-type: set
                  defaultDatabase:
                    description: >-
                      The database that the connection Secret names. The default is the first in
                      `access`, or else `postgres` for PostgreSQL.
                    type: string
                  host:
                    description: "For MySQL: where the user may connect from, in lower case. The default is `%`. A user that was made without a host has the host `\"\"`."
                    maxLength: 255
                    pattern: ^[^A-Z]*$
                    type: string
                  instance:
                    description: >-
                      The instance's name in Cloud SQL. Changing the name switches this resource to
                      the other instance. Under a config with `sql.postgres`, name no instance.
                    maxLength: 98
                    type: string
                  instanceRef:
                    description: >-
                      The DatabaseInstance. Changing the reference switches this resource to the
                      other instance. No data is copied, and the old instance is left as it is.
                    properties:
                      name:
                        description: The target's name.
                        maxLength: 253
                        pattern: ^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$
                        type: string
                      namespace:
                        description: >-
                          The target's namespace, if it is another. The target's annotation
                          `stowage.crossplane.io/allowed-namespaces` must admit this resource's namespace.
                        maxLength: 63
                        pattern: ^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$
                        type: string
                    required:
                    - name
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    x-kubernetes-validations:
                    - message: has an unknown field; the fields here are name, namespace
                      rule: "[dyn(self)].all(fields, fields.all(name, name in ['name', 'namespace', '__namespace__']))"
                  instanceSelector:
                    description: >-
                      Selects a DatabaseInstance by its labels. The choice is made once, and is
                      written to `instanceRef`.
                    properties:
                      matchControllerRef:
                        description: Whether the target must have the same controller, such as a composite.
                        type: boolean
                      matchLabels:
                        additionalProperties:
                          type: string
                        description: Labels that the target must carry.
                        type: object
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    x-kubernetes-validations:
                    - message: has an unknown field; the fields here are matchControllerRef, matchLabels
                      rule: "[dyn(self)].all(fields, fields.all(name, name in ['matchControllerRef', 'matchLabels']))"
                  passwordSecretRef:
                    description: >-
                      The Secret that holds the password, which is used exactly as it is stored. If
                      this is unset, a password is generated into the connection Secret.
                    properties:
                      key:
                        description: The key in the Secret.
                        type: string
                      name:
                        description: The name of a Secret in this namespace.
                        maxLength: 253
                        pattern: ^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$
                        type: string
                    required:
                    - name
                    - key
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    x-kubernetes-validations:
                    - message: >-
                        has an unknown field; the fields here are key, name, and there is no
                        passwordSecretRef.namespace
                      rule: "[dyn(self)].all(fields, fields.all(name, name in ['key', 'name']))"
                  rotation:
                    description: >-
                      Replaces a generated password, while the old password keeps working for a time.
                      That happens at a given age, or when the annotation
                      `stowage.crossplane.io/rotate` takes a new value. On PostgreSQL the Secret's `username` changes with each new
                      password.
                    properties:
                      every:
                        description: The age at which the key or password is replaced, such as `90d` or `720h`.
                        minLength: 2
                        pattern: ^([0-9]{1,4}d)?([0-9]{1,5}h)?([0-9]{1,7}m)?([0-9]{1,9}s)?$
                        type: string
                      overlap:
                        description: >-
                          How long the old key or password keeps working after the Secrets have the new
                          one. The default is `1h`. After a leak, use `0s`.
                        minLength: 2
                        pattern: ^([0-9]{1,4}d)?([0-9]{1,5}h)?([0-9]{1,7}m)?([0-9]{1,9}s)?$
                        type: string
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    x-kubernetes-validations:
                    - message: has an unknown field; the fields here are every, overlap
                      rule: "[dyn(self)].all(fields, fields.all(name, name in ['every', 'overlap']))"
                  type:
                    description: How the user signs in. For an IAM user, the external name is the e-mail address.
                    enum:
                    - BUILT_IN
                    - CLOUD_IAM_USER
                    - CLOUD_IAM_SERVICE_ACCOUNT
                    - CLOUD_IAM_GROUP
                    type: string
                type: object
                x-kubernetes-preserve-unknown-fields: true
                x-kubernetes-validations:
                - message: host cannot be changed, added or removed; make a new resource
                  rule: "has(self.host) ? has(oldSelf.host) && self.host == oldSelf.host : !has(oldSelf.host)"
                - message: access says all that a user may do; remove databaseRoles
                  rule: "!has(self.access) || !(has(self.databaseRoles))"
                - message: rotation is for a generated password; remove passwordSecretRef
                  rule: "!has(self.rotation) || !(has(self.passwordSecretRef))"
                - message: one of instance, instanceRef, instanceSelector must stay; make a new resource
                  rule: >-
                    has(self.instance) || has(self.instanceRef) || has(self.instanceSelector) ||
                    !(has(oldSelf.instance) || has(oldSelf.instanceRef) ||
                    has(oldSelf.instanceSelector))
                - message: >-
                    has an unknown field; the fields here are access, connectionLimit,
                    databaseRoles, defaultDatabase, host, instance, instanceRef, instanceSelector,
                    passwordSecretRef, rotation, type
                  rule: "[dyn(self)].all(fields, fields.all(name, name in ['access', 'connectionLimit', 'databaseRoles', 'defaultDatabase', 'host', 'instance', 'instanceRef', 'instanceSelector', 'passwordSecretRef', 'rotation', 'type']))"
              initProvider:
                description: >-
                  Values that apply at creation only. `forProvider` wins, and later differences
                  are not drift.
                properties:
                  access:
                    description: "Confines the user to these databases. It is required on a server of your own. On Cloud SQL it needs `instanceRef`, and the provider must be able to reach the instance's address. Removing the list revokes every entry and leaves the user with no rights: it does not get the rights of an unconfined user back."
                    items:
                      properties:
                        database:
                          description: >-
                            The database's name in the instance. If the database does not exist yet, the
                            User waits for it.
                          maxLength: 63
                          minLength: 1
                          type: string
                        level:
                          description: "`ReadOnly` selects, `ReadWrite` also changes rows, and `Owner` also makes, alters and drops tables."
                          enum:
                          - ReadOnly
                          - ReadWrite
                          - Owner
                          type: string
                      required:
                      - database
                      - level
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      x-kubernetes-validations:
                      - message: has an unknown field; the fields here are database, level
                        rule: "[dyn(self)].all(fields, fields.all(name, name in ['database', 'level']))"
                    maxItems: 64
                    type: array
                    x-kubernetes-list-map-keys:
                    - database
                    x-kubernetes-list-type: map
                  connectionLimit:
                    description: >-
                      The most sessions that the user may have at one time. This needs `access`. On
                      PostgreSQL, each of a rotation's two logins has this limit.
                    format: int32
                    minimum: 1
                    type: integer
                  databaseRoles:
                    description: >-
                      The roles that the user gets in place of `cloudsqlsuperuser`. They must exist
                      in the instance. The provider cannot read them back, so it does not notice a
                      change made by hand. Cannot be combined with `access`.
                    items:
                      maxLength: 63
                      minLength: 1
                      type: string
                    maxItems: 64
                    minItems: 1
                    type: array
                    x-kubernetes-list-type: set
                  host:
                    description: "For MySQL: where the user may connect from, in lower case. The default is `%`. A user that was made without a host has the host `\"\"`."
                    maxLength: 255
                    pattern: ^[^A-Z]*$
                    type: string
                  type:
                    description: How the user signs in. For an IAM user, the external name is the e-mail address.
                    enum:
                    - BUILT_IN
                    - CLOUD_IAM_USER
                    - CLOUD_IAM_SERVICE_ACCOUNT
                    - CLOUD_IAM_GROUP
                    type: string
                type: object
                x-kubernetes-preserve-unknown-fields: true
                x-kubernetes-validations:
                - message: >-
                    has an unknown field; the fields here are access, connectionLimit,
                    databaseRoles, host, type
                  rule: "[dyn(self)].all(fields, fields.all(name, name in ['access', 'connectionLimit', 'databaseRoles', 'host', 'type']))"
              managementPolicies:
                default:
                - "*"
                description: >-
                  What the provider may do. Without `Delete`, the outside object outlives this
                  resource. An empty list pauses the resource.
                items:
                  enum:
                  - Observe
                  - Create
                  - Update
                  - Delete
                  - LateInitialize
                  - "*"
                  type: string
                type: array
              onVanished:
                description: What to do when an outside object that held data is gone. The default is `Halt`.
                enum:
                - Halt
                - Recreate
                type: string
              providerConfigRef:
                default:
                  kind: ClusterProviderConfig
                  name: default
                description: The config that says where the back end is and how to sign in.
                properties:
                  kind:
                    description: A `ProviderConfig` is looked up in the resource's own namespace.
                    enum:
                    - ProviderConfig
                    - ClusterProviderConfig
                    type: string
                  name:
                    description: The config's name.
                    type: string
                required:
                - kind
                - name
                type: object
                x-kubernetes-preserve-unknown-fields: true
                x-kubernetes-validations:
                - message: >-
                    has an unknown field; the fields here are kind, name, and there is no
                    providerConfigRef.namespace
                  rule: "[dyn(self)].all(fields, fields.all(name, name in ['kind', 'name']))"
              writeConnectionSecretToRef:
                description: The Secret, in this namespace, that receives the connection details.
                properties:
                  name:
                    description: The name of an object in this namespace.
                    maxLength: 253
                    pattern: ^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$
                    type: string
                required:
                - name
                type: object
                x-kubernetes-preserve-unknown-fields: true
                x-kubernetes-validations:
                - message: >-
                    has an unknown field; the fields here are name, and there is no
                    writeConnectionSecretToRef.namespace
                  rule: "[dyn(self)].all(fields, fields.all(name, name in ['name']))"
            type: object
            x-kubernetes-preserve-unknown-fields: true
            x-kubernetes-validations:
            - message: >-
                has an unknown field; the fields here are connectionSecretTemplate,
                forProvider, initProvider, managementPolicies, onVanished, providerConfigRef,
                writeConnectionSecretToRef
              rule: "[dyn(self)].all(fields, fields.all(name, name in ['connectionSecretTemplate', 'forProvider', 'initProvider', 'managementPolicies', 'onVanished', 'providerConfigRef', 'writeConnectionSecretToRef']))"
          status:
            default:
              observedGeneration: -1
            description: What was last observed.
            properties:
              atProvider:
                description: "The outside object: every settable field, and those that can only be observed."
                properties:
                  access:
                    description: "Confines the user to these databases. It is required on a server of your own. On Cloud SQL it needs `instanceRef`, and the provider must be able to reach the instance's address. Removing the list revokes every entry and leaves the user with no rights: it does not get the rights of an unconfined user back."
                    items:
                      properties:
                        database:
                          description: >-
                            The database's name in the instance. If the database does not exist yet, the
                            User waits for it.
                          type: string
                        level:
                          description: "`ReadOnly` selects, `ReadWrite` also changes rows, and `Owner` also makes, alters and drops tables."
                          type: string
                      type: object
                    type: array
                  awaitsAdmission:
                    description: >-
                      Set until the user has been let into the databases that are closed to confined
                      users.
                    type: boolean
                  connectionLimit:
                    description: >-
                      The most sessions that the user may have at one time. This needs `access`. On
                      PostgreSQL, each of a rotation's two logins has this limit.
                    type: integer
                  databaseRoles:
                    description: >-
                      The roles that the user gets in place of `cloudsqlsuperuser`. They must exist
                      in the instance. The provider cannot read them back, so it does not notice a
                      change made by hand. Cannot be combined with `access`.
                    items:
                      type: string
                    type: array
                  databases:
                    description: >-
                      Its levels in one line, such as `orders:Owner,hr:ReadOnly`. It is `none` after
                      `access` has been removed, and `unconfined` for a user that has never had
                      `access`.
                    type: string
                  hadRolesUntil:
                    description: >-
                      Sessions that began by this time may have kept one of those roles. It is unset
                      once they have ended.
                    type: string
                  hasSignedIn:
                    description: >-
                      With the `already-set` annotation, set once the password has been seen to sign
                      in.
                    type: boolean
                  host:
                    description: "For MySQL: where the user may connect from, in lower case. The default is `%`. A user that was made without a host has the host `\"\"`."
                    type: string
                  instance:
                    description: >-
                      The instance's name in Cloud SQL. Changing the name switches this resource to
                      the other instance. Under a config with `sql.postgres`, name no instance.
                    type: string
                  isLosingRoles:
                    description: Set while the user has roles that `access` is about to take away.
                    type: boolean
                  lastRestore:
                    description: When a backup was last restored over the instance.
                    type: string
                  leftConfined:
                    description: >-
                      Set once `access` has been removed, and the user has been seen without rights
                      in this instance.
                    type: boolean
                  leftWithoutRoles:
                    description: The same for `databaseRoles`.
                    type: boolean
                  name:
                    description: >-
                      The user's name. With `rotation` on PostgreSQL, the Secret says which login has
                      its turn.
                    type: string
                  secondLogin:
                    description: On PostgreSQL, the login that takes turns with it, once that acts as the user.
                    type: string
                  secretDatabase:
                    description: The database that the connection Secret names. Empty if it names none.
                    type: string
                  server:
                    description: The system identifier of the PostgreSQL server of your own that it is on.
                    type: string
                  timeline:
                    description: >-
                      On a server of your own, its timeline at the last look. A failover starts
                      another.
                    type: string
                  type:
                    description: How the user signs in. For an IAM user, the external name is the e-mail address.
                    type: string
                type: object
              bornOpen:
                description: >-
                  What opens the data without the spec's asking, and has since the object was
                  made. It does not count as drift.
                items:
                  type: string
                type: array
              brake:
                description: Updates that did not take.
                properties:
                  carried:
                    description: The paths that the running update carries.
                    items:
                      type: string
                    type: array
                  failure:
                    description: Why the last operation failed.
                    type: string
                  misses:
                    additionalProperties:
                      maximum: 255
                      minimum: 0
                      type: integer
                    description: How many finished updates each path has outlived.
                    type: object
                  spec:
                    default: ""
                    description: A digest of the `forProvider` that this record is about.
                    type: string
                type: object
              conditions:
                description: "`Ready` says whether it can be used, and `Synced` whether the spec is being honoured. `AccessVerified` appears, as false, while somebody may have a way in that the provider cannot check or end."
                items:
                  properties:
                    lastTransitionTime:
                      description: When the status last changed.
                      format: date-time
                      type: string
                    message:
                      description: The reason in full, with the remedy.
                      type: string
                    observedGeneration:
                      description: The generation of the spec that this is about.
                      format: int64
                      type: integer
                    reason:
                      description: The reason for the status, in one word.
                      type: string
                    status:
                      description: "`True`, `False` or `Unknown`."
                      type: string
                    type:
                      description: What the condition is about.
                      type: string
                  required:
                  - type
                  - status
                  - reason
                  - lastTransitionTime
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              connectionSecrets:
                description: >-
                  The names of its connection Secret, oldest first. There is more than one only
                  during a rename.
                items:
                  type: string
                type: array
              createPending:
                description: >-
                  It was found absent under a config with limits, and has not been whole since.
                  Only then is what exists given their defaults and judged as a whole.
                type: boolean
              credentialLock:
                description: >-
                  Set while a provider is changing the credential, so that no other provider does
                  so at the same time.
                properties:
                  holder:
                    default: ""
                    description: The provider's process.
                    type: string
                  renewedAt:
                    default: ""
                    description: >-
                      When the holder last showed that it is alive. Another provider takes over once
                      this stops changing.
                    type: string
                type: object
              drift:
                description: Differences from the spec that are being left as they are.
                items:
                  type: string
                type: array
              filledValues:
                additionalProperties:
                  type: string
                description: What late-init has put at a managed path, as JSON. A replace does not remove it.
                type: object
              fingerprint:
                description: >-
                  A digest of the outside object as it was when last in sync. After a restart,
                  the first list is held against it.
                type: string
              inForce:
                additionalProperties:
                  type: string
                description: >-
                  The value in force, as JSON, of each limited field that only steers the
                  provider. An edit that is over the limit leaves it so.
                type: object
              lastHandledReconcileAt:
                description: The last value of `crossplane.io/reconcile-requested-at` that was acted on.
                type: string
              lastHandledRecreate:
                description: The last value of `stowage.crossplane.io/recreate` that was used up.
                type: string
              lastSeen:
                description: >-
                  Where the outside object was last seen. If it is not found, this decides
                  whether it is made again.
                properties:
                  backend:
                    description: The back end's address. Unset if an older release saw it.
                    type: string
                  holdsData:
                    description: Whether it held data, so that a new one would not replace it.
                    type: boolean
                  name:
                    description: Its external name.
                    type: string
                  parent:
                    description: The names of what it lives in or refers to.
                    type: string
                  unfinished:
                    description: Whether its creation has yet to be seen to end.
                    type: boolean
                type: object
              leftBehind:
                description: >-
                  The instances that it has been cut over from, and in which its login has yet to
                  be locked.
                items:
                  description: Where a cut-over comes from.
                  properties:
                    isLocked:
                      description: >-
                        The login has been locked. Only a resource that is being deleted remembers such
                        a place.
                      type: boolean
                    name:
                      description: The external name that the resource had there.
                      type: string
                    namespace:
                      description: The namespace whose mark the outside object must carry.
                      type: string
                    realm:
                      description: The project or the server that it is in.
                      type: string
                    resource:
                      description: The name of the target's resource, for a reference that may be changed.
                      type: string
                    value:
                      description: The target's external name.
                      type: string
                  required:
                  - value
                  - namespace
                  type: object
                type: array
              managedPaths:
                description: >-
                  The map keys, lists and clearable fields that the spec has held. One that
                  leaves the spec is removed outside.
                items:
                  type: string
                type: array
              mayHaveGuests:
                description: Another namespace has been admitted, and may not have been shut out yet.
                type: boolean
              observedAnnotations:
                description: A digest of the annotations that this status answers.
                type: string
              observedGeneration:
                description: The generation of the spec that this status answers.
                format: int64
                type: integer
              operation:
                description: The back end's operation that is still running.
                type: string
              password:
                description: Which credential the provider last set.
                properties:
                  changedAt:
                    description: >-
                      When the provider last set a new credential or retired one. An earlier copy of
                      the parent may take one that has ended.
                    type: string
                  id:
                    default: ""
                    description: A salted digest of the credential. Empty while it is unknown which one is set.
                    type: string
                  lastSettled:
                    description: >-
                      The digest of the last credential that was the only one to work. Setting that
                      again is no change.
                    type: string
                  overlapping:
                    description: After a rotation, whether an older credential may still work.
                    type: boolean
                  pending:
                    default: false
                    description: Whether the operation that sets the credential is still running.
                    type: boolean
                  retirement:
                    description: How the overlap ends. The Secret says the same, and may be gone by then.
                    properties:
                      at:
                        description: When all others are to stop working.
                        type: string
                      turn:
                        description: The turn of the credential that is to go on working.
                        minimum: 0
                        type: integer
                    required:
                    - turn
                    - at
                    type: object
                  setAt:
                    description: The outside object that the credential was set for.
                    properties:
                      backend:
                        description: The back end's address. Unset if an older release saw it.
                        type: string
                      name:
                        description: Its external name.
                        type: string
                      parent:
                        description: The names of what it lives in or refers to.
                        type: string
                    type: object
                  setFor:
                    description: Where earlier releases stored `setAt`, as `backend/parent/name`.
                    type: string
                  staged:
                    description: The digest of the newest credential that may have been sent.
                    type: string
                type: object
              references:
                additionalProperties:
                  properties:
                    namespace:
                      description: The namespace whose mark the outside object must carry.
                      type: string
                    resource:
                      description: The name of the target's resource, for a reference that may be changed.
                      type: string
                    value:
                      description: The target's external name.
                      type: string
                  required:
                  - value
                  - namespace
                  type: object
                description: What each reference last resolved to.
                type: object
              savedAnnotations:
                additionalProperties:
                  type: string
                description: >-
                  A copy of the annotations that the provider relies on. It puts them back after
                  a `kubectl replace`.
                type: object
            type: object
        required:
        - spec
        type: object
        x-kubernetes-preserve-unknown-fields: true
        x-kubernetes-validations:
        - message: >-
            has an unknown field; the fields here are apiVersion, kind, metadata, spec,
            status
          rule: "[dyn(self)].all(fields, fields.all(name, name in ['apiVersion', 'kind', 'metadata', 'spec', 'status']))"
    served: true
    storage: true
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: backups.sql.stowage.m.crossplane.io
spec:
  group: sql.stowage.m.crossplane.io
  names:
    categories:
    - crossplane
    - managed
    - stowage
    kind: Backup
    plural: backups
    shortNames:
    - stbackup
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=='Ready')].status
      name: READY
      type: string
    - jsonPath: .status.conditions[?(@.type=='Synced')].status
      name: SYNCED
      type: string
    - jsonPath: .metadata.annotations.crossplane\.io/external-name
      name: EXTERNAL-NAME
      type: string
    - jsonPath: .status.atProvider.instance
      name: INSTANCE
      type: string
    - jsonPath: .status.atProvider.state
      name: STATE
      type: string
    - jsonPath: .status.atProvider.startTime
      name: TAKEN
      type: string
    - jsonPath: .status.conditions[?(@.type=='Synced')].reason
      name: REASON
      priority: 1
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: AGE
      type: date
    name: v1beta1
    schema:
      openAPIV3Schema:
        description: >-
          A backup of a Cloud SQL instance. It is taken once, and kept until this
          resource is deleted and purged.
        properties:
          spec:
            description: What should exist outside, and how far the provider may go to make it so.
            properties:
              connectionSecretTemplate:
                description: Labels, annotations and further keys for the connection Secret.
                properties:
                  annotations:
                    additionalProperties:
                      type: string
                    description: Annotations for the Secret.
                    type: object
                  data:
                    additionalProperties:
                      type: string
                    description: >-
                      Further keys. `${name}` stands for one of the kind's own keys, and `$$` for a
                      dollar sign. After the name and a vertical bar, `url` escapes the value for a URL,
                      and `json` quotes it for JSON or YAML.
                    type: object
                  labels:
                    additionalProperties:
                      type: string
                    description: Labels for the Secret.
                    type: object
                type: object
                x-kubernetes-preserve-unknown-fields: true
                x-kubernetes-validations:
                - message: has an unknown field; the fields here are annotations, data, labels
                  rule: "[dyn(self)].all(fields, fields.all(name, name in ['annotations', 'data', 'labels']))"
              forProvider:
                description: The desired state. The provider does not enforce a field that is unset.
                properties:
                  instance:
                    description: The instance's name in Cloud SQL.
                    maxLength: 98
                    pattern: ^[a-z][a-z0-9-]*$
                    type: string
                  instanceRef:
                    description: >-
                      The DatabaseInstance, in this namespace. It is needed only until the backup has
                      been taken.
                    properties:
                      name:
                        description: The target's name.
                        maxLength: 253
                        pattern: ^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$
                        type: string
                      namespace:
                        description: >-
                          The target's namespace, if it is another. The target's annotation
                          `stowage.crossplane.io/allowed-namespaces` must admit this resource's namespace.
                        maxLength: 63
                        pattern: ^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$
                        type: string
                    required:
                    - name
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    x-kubernetes-validations:
                    - message: has an unknown field; the fields here are name, namespace
                      rule: "[dyn(self)].all(fields, fields.all(name, name in ['name', 'namespace', '__namespace__']))"
                  instanceSelector:
                    description: >-
                      Selects a DatabaseInstance by its labels. The choice is made once, and is
                      written to `instanceRef`.
                    properties:
                      matchControllerRef:
                        description: Whether the target must have the same controller, such as a composite.
                        type: boolean
                      matchLabels:
                        additionalProperties:
                          type: string
                        description: Labels that the target must carry.
                        type: object
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    x-kubernetes-validations:
                    - message: has an unknown field; the fields here are matchControllerRef, matchLabels
                      rule: "[dyn(self)].all(fields, fields.all(name, name in ['matchControllerRef', 'matchLabels']))"
                  location:
                    description: >-
                      The region or multi-region that stores the backup, such as `eu`. If this is
                      unset, Google chooses.
                    pattern: ^[a-z][a-z0-9-]*$
                    type: string
                type: object
                x-kubernetes-preserve-unknown-fields: true
                x-kubernetes-validations:
                - message: instance and instanceRef cannot be changed; make a new resource
                  rule: >-
                    (!has(oldSelf.instance) || has(self.instance) && self.instance ==
                    oldSelf.instance) && (!has(oldSelf.instanceRef) || has(self.instanceRef) && self.instanceRef
                    == oldSelf.instanceRef) && (has(oldSelf.instance) || !has(self.instance) ||
                    !has(oldSelf.instanceRef))
                - message: one of instance, instanceRef, instanceSelector is required
                  rule: has(self.instance) || has(self.instanceRef) || has(self.instanceSelector)
                - message: >-
                    has an unknown field; the fields here are instance, instanceRef,
                    instanceSelector, location
                  rule: "[dyn(self)].all(fields, fields.all(name, name in ['instance', 'instanceRef', 'instanceSelector', 'location']))"
              initProvider:
                description: >-
                  Values that apply at creation only. `forProvider` wins, and later differences
                  are not drift.
                properties:
                  location:
                    description: >-
                      The region or multi-region that stores the backup, such as `eu`. If this is
                      unset, Google chooses.
                    pattern: ^[a-z][a-z0-9-]*$
                    type: string
                type: object
                x-kubernetes-preserve-unknown-fields: true
                x-kubernetes-validations:
                - message: has an unknown field; the fields here are location
                  rule: "[dyn(self)].all(fields, fields.all(name, name in ['location']))"
              keepDeleted:
                description: >-
                  How long the data is kept after this resource is deleted, such as `30d`. `0s`
                  deletes it at once. The default is the config's `keepDeleted`.
                maxLength: 32
                minLength: 2
                pattern: ^([0-9]{1,4}d)?([0-9]{1,5}h)?([0-9]{1,7}m)?([0-9]{1,9}s)?$
                type: string
              managementPolicies:
                default:
                - "*"
                description: >-
                  What the provider may do. Without `Delete`, the outside object outlives this
                  resource. An empty list pauses the resource.
                items:
                  enum:
                  - Observe
                  - Create
                  - Update
                  - Delete
                  - LateInitialize
                  - "*"
                  type: string
                type: array
              onVanished:
                description: What to do when an outside object that held data is gone. The default is `Halt`.
                enum:
                - Halt
                - Recreate
                type: string
              providerConfigRef:
                default:
                  kind: ClusterProviderConfig
                  name: default
                description: The config that says where the back end is and how to sign in.
                properties:
                  kind:
                    description: A `ProviderConfig` is looked up in the resource's own namespace.
                    enum:
                    - ProviderConfig
                    - ClusterProviderConfig
                    type: string
                  name:
                    description: The config's name.
                    type: string
                required:
                - kind
                - name
                type: object
                x-kubernetes-preserve-unknown-fields: true
                x-kubernetes-validations:
                - message: >-
                    has an unknown field; the fields here are kind, name, and there is no
                    providerConfigRef.namespace
                  rule: "[dyn(self)].all(fields, fields.all(name, name in ['kind', 'name']))"
              writeConnectionSecretToRef:
                description: The Secret, in this namespace, that receives the connection details.
                properties:
                  name:
                    description: The name of an object in this namespace.
                    maxLength: 253
                    pattern: ^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$
                    type: string
                required:
                - name
                type: object
                x-kubernetes-preserve-unknown-fields: true
                x-kubernetes-validations:
                - message: >-
                    has an unknown field; the fields here are name, and there is no
                    writeConnectionSecretToRef.namespace
                  rule: "[dyn(self)].all(fields, fields.all(name, name in ['name']))"
            required:
            - forProvider
            type: object
            x-kubernetes-preserve-unknown-fields: true
            x-kubernetes-validations:
            - message: >-
                has an unknown field; the fields here are connectionSecretTemplate,
                forProvider, initProvider, keepDeleted, managementPolicies, onVanished, providerConfigRef,
                writeConnectionSecretToRef
              rule: "[dyn(self)].all(fields, fields.all(name, name in ['connectionSecretTemplate', 'forProvider', 'initProvider', 'keepDeleted', 'managementPolicies', 'onVanished', 'providerConfigRef', 'writeConnectionSecretToRef']))"
          status:
            default:
              observedGeneration: -1
            description: What was last observed.
            properties:
              atProvider:
                description: "The outside object: every settable field, and those that can only be observed."
                properties:
                  databaseVersion:
                    description: The engine and version of its data.
                    type: string
                  endTime:
                    description: The backup has no write after this time.
                    type: string
                  expiryTime:
                    description: When Google deletes the backup, if ever.
                    type: string
                  instance:
                    description: The instance's name in Cloud SQL.
                    type: string
                  instanceDeletionTime:
                    description: When the backup's instance was deleted.
                    type: string
                  location:
                    description: >-
                      The region or multi-region that stores the backup, such as `eu`. If this is
                      unset, Google chooses.
                    type: string
                  name:
                    description: Google's name for the backup.
                    type: string
                  startTime:
                    description: The backup has every write up to this time.
                    type: string
                  state:
                    description: Such as `RUNNING`, `SUCCESSFUL` or `FAILED`.
                    type: string
                  type:
                    description: "`ON_DEMAND`, or for a backup that Google took, `AUTOMATED` or `FINAL`."
                    type: string
                type: object
              bornOpen:
                description: >-
                  What opens the data without the spec's asking, and has since the object was
                  made. It does not count as drift.
                items:
                  type: string
                type: array
              brake:
                description: Updates that did not take.
                properties:
                  carried:
                    description: The paths that the running update carries.
                    items:
                      type: string
                    type: array
                  failure:
                    description: Why the last operation failed.
                    type: string
                  misses:
                    additionalProperties:
                      maximum: 255
                      minimum: 0
                      type: integer
                    description: How many finished updates each path has outlived.
                    type: object
                  spec:
                    default: ""
                    description: A digest of the `forProvider` that this record is about.
                    type: string
                type: object
              conditions:
                description: "`Ready` says whether it can be used, and `Synced` whether the spec is being honoured. `AccessVerified` appears, as false, while somebody may have a way in that the provider cannot check or end."
                items:
                  properties:
                    lastTransitionTime:
                      description: When the status last changed.
                      format: date-time
                      type: string
                    message:
                      description: The reason in full, with the remedy.
                      type: string
                    observedGeneration:
                      description: The generation of the spec that this is about.
                      format: int64
                      type: integer
                    reason:
                      description: The reason for the status, in one word.
                      type: string
                    status:
                      description: "`True`, `False` or `Unknown`."
                      type: string
                    type:
                      description: What the condition is about.
                      type: string
                  required:
                  - type
                  - status
                  - reason
                  - lastTransitionTime
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              connectionSecrets:
                description: >-
                  The names of its connection Secret, oldest first. There is more than one only
                  during a rename.
                items:
                  type: string
                type: array
              createPending:
                description: >-
                  It was found absent under a config with limits, and has not been whole since.
                  Only then is what exists given their defaults and judged as a whole.
                type: boolean
              drift:
                description: Differences from the spec that are being left as they are.
                items:
                  type: string
                type: array
              filledValues:
                additionalProperties:
                  type: string
                description: What late-init has put at a managed path, as JSON. A replace does not remove it.
                type: object
              fingerprint:
                description: >-
                  A digest of the outside object as it was when last in sync. After a restart,
                  the first list is held against it.
                type: string
              inForce:
                additionalProperties:
                  type: string
                description: >-
                  The value in force, as JSON, of each limited field that only steers the
                  provider. An edit that is over the limit leaves it so.
                type: object
              lastHandledReconcileAt:
                description: The last value of `crossplane.io/reconcile-requested-at` that was acted on.
                type: string
              lastHandledRecreate:
                description: The last value of `stowage.crossplane.io/recreate` that was used up.
                type: string
              lastSeen:
                description: >-
                  Where the outside object was last seen. If it is not found, this decides
                  whether it is made again.
                properties:
                  backend:
                    description: The back end's address. Unset if an older release saw it.
                    type: string
                  holdsData:
                    description: Whether it held data, so that a new one would not replace it.
                    type: boolean
                  name:
                    description: Its external name.
                    type: string
                  parent:
                    description: The names of what it lives in or refers to.
                    type: string
                  unfinished:
                    description: Whether its creation has yet to be seen to end.
                    type: boolean
                type: object
              managedPaths:
                description: >-
                  The map keys, lists and clearable fields that the spec has held. One that
                  leaves the spec is removed outside.
                items:
                  type: string
                type: array
              mayHaveGuests:
                description: Another namespace has been admitted, and may not have been shut out yet.
                type: boolean
              observedAnnotations:
                description: A digest of the annotations that this status answers.
                type: string
              observedGeneration:
                description: The generation of the spec that this status answers.
                format: int64
                type: integer
              operation:
                description: The back end's operation that is still running.
                type: string
              references:
                additionalProperties:
                  properties:
                    namespace:
                      description: The namespace whose mark the outside object must carry.
                      type: string
                    resource:
                      description: The name of the target's resource, for a reference that may be changed.
                      type: string
                    value:
                      description: The target's external name.
                      type: string
                  required:
                  - value
                  - namespace
                  type: object
                description: What each reference last resolved to.
                type: object
              savedAnnotations:
                additionalProperties:
                  type: string
                description: >-
                  A copy of the annotations that the provider relies on. It puts them back after
                  a `kubectl replace`.
                type: object
            type: object
        required:
        - spec
        type: object
        x-kubernetes-preserve-unknown-fields: true
        x-kubernetes-validations:
        - message: >-
            has an unknown field; the fields here are apiVersion, kind, metadata, spec,
            status
          rule: "[dyn(self)].all(fields, fields.all(name, name in ['apiVersion', 'kind', 'metadata', 'spec', 'status']))"
    served: true
    storage: true
    subresources:
      status: {}
