# Deletes the databases of pull-request.yaml once they are DAYS old. Apply it once in their namespace.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: pull-request-cleanup
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: pull-request-cleanup
rules:
  - apiGroups: [sql.stowage.m.crossplane.io]
    resources: [databases, users]
    verbs: [list, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: pull-request-cleanup
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: pull-request-cleanup}
subjects:
  - {kind: ServiceAccount, name: pull-request-cleanup}
---
apiVersion: batch/v1
kind: CronJob
metadata:
  name: pull-request-cleanup
spec:
  schedule: "0 5 * * *"
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      template:
        spec:
          restartPolicy: Never
          serviceAccountName: pull-request-cleanup
          containers:
            - name: kubectl
              image: alpine/kubectl:1.34.1
              env:
                - {name: DAYS, value: "14"}
              command: [sh, -euc]
              args:
                - |
                  kinds=users.sql.stowage.m.crossplane.io,databases.sql.stowage.m.crossplane.io
                  oldest=$(date -u -d "@$(( $(date +%s) - DAYS * 86400 ))" +%Y-%m-%dT%H:%M:%SZ)
                  all=$(kubectl get "$kinds" --selector=pull-request --no-headers \
                    --output=custom-columns=:metadata.creationTimestamp,:metadata.labels.pull-request)
                  for number in $(echo "$all" | awk -v oldest="$oldest" '$1 <= oldest {print $2}' | sort -u); do
                    kubectl delete "$kinds" --selector="pull-request=$number" --wait=false
                  done
