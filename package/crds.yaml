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
                  Names this cluster in ownership marks, so that one rebuilt from Git finds its
                  data again and two clusters on one back end stay apart. Immutable once set.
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
                    x-kubernetes-validations:
                    - message: secretRef is required when the source is Secret
                      rule: self.source != 'Secret' || has(self.secretRef)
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
              sql:
                description: The Cloud SQL project, for DatabaseInstances, Databases and Users.
                properties:
                  caBundle:
                    description: "The certificates to trust in place of the system's: PEM, plain or in base64."
                    type: string
                  credentials:
                    description: A service-account key in JSON, or the pod's own identity.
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
                    x-kubernetes-validations:
                    - message: secretRef is required when the source is Secret
                      rule: self.source != 'Secret' || has(self.secretRef)
                  endpoint:
                    default: https://sqladmin.googleapis.com
                    description: "The Admin API: Google's, or a `stowage-localsql`."
                    pattern: ^https?://[^\s/?#@]+(/[^\s?#]*)?$
                    type: string
                  project:
                    description: The Google Cloud project's id.
                    pattern: ^[a-z0-9][a-z0-9.:-]*$
                    type: string
                required:
                - project
                - credentials
                type: object
            type: object
            x-kubernetes-validations:
            - message: "controlPlaneId cannot be changed or removed: every ownership mark is made from it"
              rule: "!has(oldSelf.controlPlaneId) || has(self.controlPlaneId) && self.controlPlaneId == oldSelf.controlPlaneId"
          status:
            description: Whether a provider config works, and what depends on it.
            properties:
              conditions:
                description: "`Healthy` says whether the credentials work, and `Terminating` why a deleted config stays."
                items:
                  properties:
                    lastTransitionTime:
                      description: When the status last changed.
                      format: date-time
                      type: string
                    message:
                      description: Why, with the remedy.
                      type: string
                    observedGeneration:
                      description: The generation of the spec that this is about.
                      format: int64
                      type: integer
                    reason:
                      description: Why, in one word.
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
                uniqueItems: true
              users:
                description: How many resources use it.
                format: int64
                type: integer
            type: object
        required:
        - spec
        type: object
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
                  Names this cluster in ownership marks, so that one rebuilt from Git finds its
                  data again and two clusters on one back end stay apart. Immutable once set.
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
                    x-kubernetes-validations:
                    - message: secretRef is required when the source is Secret
                      rule: self.source != 'Secret' || has(self.secretRef)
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
              namespaceSelector:
                description: The namespaces that may use this config. Unset or empty means all.
                properties:
                  matchExpressions:
                    description: Requirements that must all be met.
                    items:
                      properties:
                        key:
                          description: The label.
                          type: string
                        operator:
                          description: How the label must stand to `values`.
                          enum:
                          - In
                          - NotIn
                          - Exists
                          - DoesNotExist
                          type: string
                        values:
                          description: For `In` and `NotIn`.
                          items:
                            type: string
                          type: array
                      required:
                      - key
                      - operator
                      type: object
                    type: array
                  matchLabels:
                    additionalProperties:
                      type: string
                    description: Labels that must all be present, with these values.
                    type: object
                type: object
              sql:
                description: The Cloud SQL project, for DatabaseInstances, Databases and Users.
                properties:
                  caBundle:
                    description: "The certificates to trust in place of the system's: PEM, plain or in base64."
                    type: string
                  credentials:
                    description: A service-account key in JSON, or the pod's own identity.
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
                    x-kubernetes-validations:
                    - message: secretRef is required when the source is Secret
                      rule: self.source != 'Secret' || has(self.secretRef)
                  endpoint:
                    default: https://sqladmin.googleapis.com
                    description: "The Admin API: Google's, or a `stowage-localsql`."
                    pattern: ^https?://[^\s/?#@]+(/[^\s?#]*)?$
                    type: string
                  project:
                    description: The Google Cloud project's id.
                    pattern: ^[a-z0-9][a-z0-9.:-]*$
                    type: string
                required:
                - project
                - credentials
                type: object
            type: object
            x-kubernetes-validations:
            - message: "controlPlaneId cannot be changed or removed: every ownership mark is made from it"
              rule: "!has(oldSelf.controlPlaneId) || has(self.controlPlaneId) && self.controlPlaneId == oldSelf.controlPlaneId"
          status:
            description: Whether a provider config works, and what depends on it.
            properties:
              conditions:
                description: "`Healthy` says whether the credentials work, and `Terminating` why a deleted config stays."
                items:
                  properties:
                    lastTransitionTime:
                      description: When the status last changed.
                      format: date-time
                      type: string
                    message:
                      description: Why, with the remedy.
                      type: string
                    observedGeneration:
                      description: The generation of the spec that this is about.
                      format: int64
                      type: integer
                    reason:
                      description: Why, in one word.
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
                uniqueItems: true
              users:
                description: How many resources use it.
                format: int64
                type: integer
            type: object
        required:
        - spec
        type: object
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
                      dollar sign.
                    type: object
                  labels:
                    additionalProperties:
                      type: string
                    description: Labels for the Secret.
                    type: object
                type: object
              forProvider:
                default: {}
                description: The desired state. An unset field is no opinion.
                properties:
                  nameOverride:
                    description: >-
                      The bucket's exact name, in place of `<name>-<tag>`. It never takes over a
                      bucket that exists.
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
                        description: The most objects.
                        format: int64
                        maximum: 9007199254740991
                        minimum: 0
                        type: integer
                      maxSize:
                        description: "The most bytes: a number, or a quantity such as `1.5Gi`."
                        maxLength: 32
                        maximum: 9007199254740991
                        minimum: 0
                        pattern: ^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[kMGTPE]|[eE]\+?[0-9]{1,2})?$
                        x-kubernetes-int-or-string: true
                    type: object
                  website:
                    description: Serving the bucket as a website.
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
                type: object
                x-kubernetes-validations:
                - message: nameOverride cannot be changed, added or removed; make a new resource
                  rule: "has(self.nameOverride) ? has(oldSelf.nameOverride) && self.nameOverride == oldSelf.nameOverride : !has(oldSelf.nameOverride)"
              initProvider:
                description: >-
                  Values that apply at creation only. `forProvider` wins, and later differences
                  are not drift.
                properties:
                  nameOverride:
                    description: >-
                      The bucket's exact name, in place of `<name>-<tag>`. It never takes over a
                      bucket that exists.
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
                        description: The most objects.
                        format: int64
                        maximum: 9007199254740991
                        minimum: 0
                        type: integer
                      maxSize:
                        description: "The most bytes: a number, or a quantity such as `1.5Gi`."
                        maxLength: 32
                        maximum: 9007199254740991
                        minimum: 0
                        pattern: ^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[kMGTPE]|[eE]\+?[0-9]{1,2})?$
                        x-kubernetes-int-or-string: true
                    type: object
                  website:
                    description: Serving the bucket as a website.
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
                type: object
              managementPolicies:
                default:
                - "*"
                description: >-
                  What the provider may do. Without `Delete`, the outside object outlives this
                  resource. An empty list pauses.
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
            type: object
          status:
            description: What was last observed.
            properties:
              atProvider:
                description: "The outside object: every settable field, and those that can only be observed."
                properties:
                  bytes:
                    description: How many bytes it holds.
                    type: integer
                  globalAliases:
                    description: All its names, the ownership mark among them.
                    items:
                      type: string
                    type: array
                  id:
                    description: Garage's id for the bucket.
                    type: string
                  name:
                    description: The name to use in S3 calls.
                    type: string
                  nameOverride:
                    description: >-
                      The bucket's exact name, in place of `<name>-<tag>`. It never takes over a
                      bucket that exists.
                    type: string
                  objects:
                    description: How many objects it holds.
                    type: integer
                  quotas:
                    description: Limits on what the bucket holds.
                    properties:
                      maxObjects:
                        description: The most objects.
                        type: integer
                      maxSize:
                        description: "The most bytes: a number, or a quantity such as `1.5Gi`."
                        x-kubernetes-int-or-string: true
                    type: object
                  unfinishedUploads:
                    description: How many uploads were begun and not finished.
                    type: integer
                  website:
                    description: Serving the bucket as a website.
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
              brake:
                description: Updates that did not take.
                properties:
                  carried:
                    description: The paths that the running update carries.
                    items:
                      type: string
                    type: array
                    uniqueItems: true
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
                description: "`Ready` says whether it can be used, and `Synced` whether the spec is being honoured."
                items:
                  properties:
                    lastTransitionTime:
                      description: When the status last changed.
                      format: date-time
                      type: string
                    message:
                      description: Why, with the remedy.
                      type: string
                    observedGeneration:
                      description: The generation of the spec that this is about.
                      format: int64
                      type: integer
                    reason:
                      description: Why, in one word.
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
              drift:
                description: Differences from the spec that are being left as they are.
                items:
                  type: string
                type: array
              lastHandledReconcileAt:
                description: The last value of `crossplane.io/reconcile-requested-at` that was acted on.
                type: string
              managedPaths:
                description: >-
                  The map keys, lists and clearable fields that the spec has held. One that
                  leaves the spec is removed outside.
                items:
                  type: string
                type: array
                uniqueItems: true
              observedGeneration:
                description: The generation of the spec that this status answers.
                format: int64
                type: integer
              operation:
                description: The back end's operation that is still running.
                type: string
              password:
                description: Which password was last set.
                properties:
                  id:
                    default: ""
                    description: A salted digest. Empty if setting it failed.
                    type: string
                  pending:
                    default: false
                    description: Whether the operation that sets it is still running.
                    type: boolean
                type: object
              references:
                additionalProperties:
                  properties:
                    namespace:
                      description: The namespace whose mark the outside object must carry.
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
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
