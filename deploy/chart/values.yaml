image:
  # Where the provider's package was pushed. It is also its image.
  repository: registry.example.com/provider-stowage
  # The default is the chart's appVersion.
  tag: ""
  # Takes the place of the tag.
  digest: ""
  pullPolicy: ""

# One holds the Lease, and the others stand by.
replicas: 2

# 10,000 resources take about 95 MiB. There is no CPU limit, since a throttled leader can lose its Lease.
resources:
  requests: {cpu: 20m, memory: 112Mi}
  limits: {memory: 256Mi}

# Serve only these, with a Role in each. They must exist. Empty is the whole cluster.
namespaces: []
# With `namespaces`: the Secrets of ClusterProviderConfigs that lie elsewhere, each as {namespace: …, name: …}.
configSecrets: []

# Install and upgrade the CRDs. Helm never deletes them. Only one release in a cluster can have them.
crds: true
# Let each namespace's editors and viewers use the kinds.
tenantRoles: true
# Let a drain take only one replica at a time.
disruptionBudget: true

# These two need the Prometheus Operator's CRDs. The labels are for your Prometheus's selectors.
podMonitor:
  enabled: false
  labels: {}
alerts:
  enabled: false
  labels: {}

# Takes the place of the objects' name, which comes from the release's.
fullnameOverride: ""
serviceAccountAnnotations: {}
podAnnotations: {}
podLabels: {}

extraArgs: []
extraEnv: []
extraVolumes: []
extraVolumeMounts: []

# These go into the pod's spec as they are.
affinity: {}
hostNetwork: false
imagePullSecrets: []
nodeSelector: {}
priorityClassName: ""
tolerations: []
topologySpreadConstraints: []
