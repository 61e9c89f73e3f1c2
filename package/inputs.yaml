---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: composes.fn.stowage.crossplane.io
spec:
  group: fn.stowage.crossplane.io
  names:
    kind: Compose
    plural: composes
  scope: Namespaced
  versions:
  - name: v1beta1
    schema:
      openAPIV3Schema:
        description: Renders an ObjectStore or a SQLDatabase.
        type: object
    served: true
    storage: true
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: guards.fn.stowage.crossplane.io
spec:
  group: fn.stowage.crossplane.io
  names:
    kind: Guard
    plural: guards
  scope: Namespaced
  versions:
  - name: v1beta1
    schema:
      openAPIV3Schema:
        description: >-
          Reports what the pipeline would change, and stops what cannot be done or would
          lose data. It goes last.
        properties:
          exposure:
            description: >-
              Whether a change may open data to more people without approval. The default is
              `Allow`.
            enum:
            - Allow
            - Refuse
            type: string
          restarts:
            description: >-
              Whether a change may restart an instance without approval. The default is
              `Allow`.
            enum:
            - Allow
            - Refuse
            type: string
        type: object
    served: true
    storage: true
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: lookups.fn.stowage.crossplane.io
spec:
  group: fn.stowage.crossplane.io
  names:
    kind: Lookup
    plural: lookups
  scope: Namespaced
  versions:
  - name: v1beta1
    schema:
      openAPIV3Schema:
        description: >-
          Puts the `atProvider` of existing buckets, instances, databases and users in
          the pipeline's context.
        properties:
          config:
            description: >-
              The `spec` of a provider config. The step's credentials `garage` and `sql` take
              the place of its Secrets.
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
                type: object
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
                    type: array
                  matchLabels:
                    additionalProperties:
                      type: string
                    description: Labels that must all be present, with these values.
                    type: object
                type: object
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
                        type: object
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
                  project:
                    description: The Google Cloud project's id.
                    pattern: ^[a-z0-9][a-z0-9.:-]*$
                    type: string
                type: object
            type: object
          resources:
            description: What to look up.
            items:
              properties:
                externalName:
                  description: Its name outside. The Composition's author is trusted, so it may be anyone's.
                  type: string
                externalNameFrom:
                  description: >-
                    The composite's field that holds the name, such as `spec.source`. The ownership
                    rules then apply.
                  type: string
                kind:
                  description: What it is. A Database or a User needs a config with `sql.postgres`.
                  enum:
                  - Bucket
                  - DatabaseInstance
                  - Database
                  - User
                  type: string
                name:
                  description: Its key under `stowage.crossplane.io/lookup` in the context.
                  type: string
                optional:
                  default: false
                  description: >-
                    Whether the pipeline goes on without it when it does not exist, or the field is
                    unset.
                  type: boolean
              required:
              - name
              - kind
              type: object
            maxItems: 32
            type: array
        required:
        - config
        - resources
        type: object
    served: true
    storage: true
