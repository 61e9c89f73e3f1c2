# The provider without Crossplane. Apply package/crds.yaml first, and set the image.
# `make generate` writes this from deploy/chart.
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: provider-stowage, namespace: "crossplane-system"}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app: provider-stowage}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: provider-stowage
  namespace: "crossplane-system"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: provider-stowage}
rules:
  - apiGroups: [stowage.m.crossplane.io, garage.stowage.m.crossplane.io, sql.stowage.m.crossplane.io]
    resources: ["*"]
    verbs: [get, list, watch, patch]
  # Under OwnerReferencesPermissionEnforcement, owning a Secret takes this, and taking one back also takes `delete`.
  - apiGroups: [stowage.m.crossplane.io, garage.stowage.m.crossplane.io, sql.stowage.m.crossplane.io]
    resources: ["*/finalizers"]
    verbs: [update]
  - {apiGroups: [""], resources: [secrets], verbs: [get, list, watch, create, patch, delete]}
  - {apiGroups: [""], resources: [events], verbs: [create]}
  - {apiGroups: [stowage.m.crossplane.io], resources: [deletedresources], verbs: [get, list, watch, create, patch, delete]}
  - {apiGroups: [stowage.m.crossplane.io], resources: [deletedresources/status], verbs: [patch]}
  - {apiGroups: [""], resources: [namespaces], verbs: [get, list, watch]}
  - {apiGroups: [apiextensions.k8s.io], resources: [customresourcedefinitions], verbs: [get]}
---
# Whoever may view a namespace may read its resources.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: provider-stowage-view
  labels:
    rbac.authorization.k8s.io/aggregate-to-view: "true"
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
    rbac.authorization.k8s.io/aggregate-to-admin: "true"
rules:
  - apiGroups: [stowage.m.crossplane.io, garage.stowage.m.crossplane.io, sql.stowage.m.crossplane.io]
    resources: ["*"]
    verbs: [get, list, watch]
---
# Whoever may edit a namespace may write its resources: not their status, and not a config. So the kinds are
# named, since "*" would take in "buckets/status".
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: provider-stowage-edit
  labels:
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
    rbac.authorization.k8s.io/aggregate-to-admin: "true"
rules:
  - apiGroups: [garage.stowage.m.crossplane.io]
    resources: [accesskeys, bucketaccesses, buckets]
    verbs: [create, update, patch, delete, deletecollection]
  - apiGroups: [sql.stowage.m.crossplane.io]
    resources: [backups, databaseinstances, databases, users]
    verbs: [create, update, patch, delete, deletecollection]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: provider-stowage}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: provider-stowage}
subjects:
  - {kind: ServiceAccount, name: provider-stowage, namespace: "crossplane-system"}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: provider-stowage-lease, namespace: "crossplane-system"}
rules:
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get, create, patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: provider-stowage-lease, namespace: "crossplane-system"}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: provider-stowage-lease}
subjects:
  - {kind: ServiceAccount, name: provider-stowage, namespace: "crossplane-system"}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: provider-stowage, namespace: "crossplane-system"}
spec:
  replicas: 2
  selector:
    matchLabels: {app: provider-stowage}
  template:
    metadata:
      labels:
        app: provider-stowage
    spec:
      serviceAccountName: provider-stowage
      securityContext:
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: provider
          image: registry.example.com/provider-stowage:v0.1.0
          args:
            - --leader-election
            # gRPC has no certificates here, so it listens inside the pod only.
            - --insecure
            - --address=127.0.0.1:9443
          ports:
            - {name: metrics, containerPort: 8080}
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
          resources:
            limits:
              memory: 256Mi
            requests:
              cpu: 20m
              memory: 112Mi
          securityContext:
            runAsNonRoot: true
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
