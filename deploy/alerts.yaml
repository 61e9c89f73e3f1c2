# Prometheus alerting rules. docs/operating.md has the remedy for each reason that a resource can show.
groups:
  - name: provider-stowage
    rules:
      - alert: StowageNotSynced
        expr: sum by (namespace, gvk) (stowage_unsynced_resources) > 0
        for: 30m
        annotations:
          summary: "{{ $value }} of {{ $labels.gvk }} are not Synced; see `stowage status -n {{ $labels.namespace }}`"
      - alert: StowageNotReady
        expr: sum by (namespace, gvk) (stowage_unready_resources) > 0
        for: 30m
        annotations:
          summary: "{{ $value }} of {{ $labels.gvk }} are not Ready; see `stowage status -n {{ $labels.namespace }}`"
      - alert: StowageVanished
        expr: stowage_unsynced_resources{reason="Vanished"} > 0
        annotations:
          summary: "{{ $value }} of {{ $labels.gvk }} are gone outside; `stowage status -n {{ $labels.namespace }}` says how to get them back"
      - alert: StowageMoved
        expr: stowage_unsynced_resources{reason="Moved"} > 0
        annotations:
          summary: "{{ $value }} of {{ $labels.gvk }} now point at another place; undo the edit that `stowage status -n {{ $labels.namespace }}` names"
      # The provider reads the moment once an hour.
      - alert: StowageNotRecoverable
        expr: >-
          stowage_instance_running_primary
          unless on (namespace, name) time() - stowage_instance_recoverable_timestamp_seconds < 3 * 3600
        for: 1h
        annotations:
          summary: "DatabaseInstance {{ $labels.namespace }}/{{ $labels.name }} cannot be recovered to a moment of the last three hours; turn on point-in-time recovery in settings.backupConfiguration, or see why its backups fail"
      - alert: StowagePurgeSoon
        expr: 0 < stowage_deleted_resource_purge_timestamp_seconds - time() < 86400
        annotations:
          summary: "The data of the deleted {{ $labels.kind }} {{ $labels.namespace }}/{{ $labels.name }} is purged in {{ $value | humanizeDuration }}; to keep it, apply the resource again, or edit purgeAfter of the DeletedResource {{ $labels.record }}"
      - alert: StowageDrift
        expr: stowage_drifted_resources > 0
        for: 1h
        annotations:
          summary: "{{ $value }} of {{ $labels.gvk }} differ from their spec; see status.drift"
      - alert: StowageBucketNearQuota
        expr: >-
          stowage_bucket_bytes / stowage_bucket_quota_bytes > 0.9
          or stowage_bucket_objects / stowage_bucket_quota_objects > 0.9
        for: 15m
        annotations:
          summary: "Bucket {{ $labels.namespace }}/{{ $labels.name }} is at {{ $value | humanizePercentage }} of a quota; raise spec.forProvider.quotas, or delete objects"
      - alert: StowageKeyNearExpiry
        expr: stowage_key_expiry_timestamp_seconds - time() < 7 * 86400
        annotations:
          summary: "AccessKey {{ $labels.namespace }}/{{ $labels.name }} {{ if gt $value 0.0 }}expires in {{ $value | humanizeDuration }}{{ else }}has expired{{ end }}; give it a later spec.forProvider.expiration, or none"
      - alert: StowageBackendFailing
        expr: sum by (backend) (rate(stowage_backend_calls_total{code=~"5xx|none"}[5m])) > 0
        for: 10m
        annotations:
          summary: "Calls to {{ $labels.backend }} are failing"
      - alert: StowagePollsLate
        expr: histogram_quantile(0.9, sum by (le) (rate(stowage_poll_lag_seconds_bucket[30m]))) > 1500
        for: 1h
        annotations:
          summary: Drift is noticed over 25 minutes late; raise --poll-rate if the back end can take it
      - alert: StowageCrdSkew
        expr: stowage_crd_skew{problem="stale"} > 0
        annotations:
          summary: "The CRD {{ $labels.crd }} is older than the provider"
