{{- $name := include "stowage.name" . -}}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ $name }}
  namespace: {{ quote .Release.Namespace }}
  {{- with .Values.serviceAccountAnnotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: {{ $name }}}
rules:
  {{- if .Values.namespaces }}
  - {apiGroups: [stowage.m.crossplane.io], resources: [clusterproviderconfigs], verbs: [get, list, watch]}
  {{- else }}
  {{- include "stowage.rules" . | nindent 2 }}
  {{- end }}
  - {apiGroups: [stowage.m.crossplane.io], resources: [deletedresources], verbs: [get, list, watch, create, patch, delete]}
  - {apiGroups: [stowage.m.crossplane.io], resources: [deletedresources/status], verbs: [patch]}
  - {apiGroups: [""], resources: [namespaces], verbs: [get, list, watch]}
  - {apiGroups: [apiextensions.k8s.io], resources: [customresourcedefinitions], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: {{ $name }}}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ $name }}}
subjects:
  - {kind: ServiceAccount, name: {{ $name }}, namespace: {{ quote .Release.Namespace }}}
{{- $lease := "- {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get, create, patch]}" }}
{{ include "stowage.role" (dict "root" . "namespace" .Release.Namespace "suffix" "-lease" "rules" $lease) }}

{{- range .Values.namespaces }}
{{ include "stowage.role" (dict "root" $ "namespace" . "suffix" "" "rules" (include "stowage.rules" $)) }}
{{- end }}

{{- if .Values.namespaces }}
{{- range .Values.configSecrets }}
{{- $rule := printf `- {apiGroups: [""], resources: [secrets], resourceNames: [%q], verbs: [get]}` .name }}
{{ include "stowage.role" (dict "root" $ "namespace" .namespace "suffix" (print "-secret-" .name) "rules" $rule) }}
{{- end }}
{{- end }}
