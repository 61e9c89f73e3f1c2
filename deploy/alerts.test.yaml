# Run with `promtool test rules alerts.test.yaml`. Each case has a series that must fire and one that must not.
rule_files: [alerts.yaml]
tests:
  - interval: 1m
    input_series:
      - {series: 'stowage_unsynced_resources{gvk="A",namespace="a",reason="Conflict"}', values: 1x40}
      # A count goes on from one reason to another.
      - {series: 'stowage_unsynced_resources{gvk="A",namespace="a",reason="Waiting"}', values: 1x20 stale}
      - {series: 'stowage_unsynced_resources{gvk="A",namespace="a",reason="Forbidden"}', values: _x21 1x20}
      - {series: 'stowage_unsynced_resources{gvk="A",namespace="mended",reason="Conflict"}', values: 1x20 stale}
      - {series: 'stowage_unready_resources{gvk="B",namespace="b",reason="Creating"}', values: 1x40}
      - {series: 'stowage_unready_resources{gvk="B",namespace="mended",reason="Creating"}', values: 1x20 stale}
    alert_rule_test:
      - {alertname: StowageNotSynced, eval_time: 29m}
      - alertname: StowageNotSynced
        eval_time: 30m
        exp_alerts:
          - exp_labels: {gvk: A, namespace: a}
            exp_annotations: {summary: "2 of A are not Synced; see `stowage status -n a`"}
      - {alertname: StowageNotReady, eval_time: 29m}
      - alertname: StowageNotReady
        eval_time: 30m
        exp_alerts:
          - exp_labels: {gvk: B, namespace: b}
            exp_annotations: {summary: "1 of B are not Ready; see `stowage status -n b`"}

  - interval: 1m
    input_series:
      - {series: 'stowage_unsynced_resources{gvk="A",namespace="a",reason="Vanished"}', values: 0 2 2}
      - {series: 'stowage_unsynced_resources{gvk="A",namespace="a",reason="Moved"}', values: 0 0 1}
      - {series: 'stowage_unsynced_resources{gvk="A",namespace="a",reason="Conflict"}', values: 5 5 5}
    alert_rule_test:
      - {alertname: StowageVanished, eval_time: 0m}
      - alertname: StowageVanished
        eval_time: 1m
        exp_alerts:
          - exp_labels: {gvk: A, namespace: a, reason: Vanished}
            exp_annotations: {summary: "2 of A are gone outside; `stowage status -n a` says how to get them back"}
      - {alertname: StowageMoved, eval_time: 1m}
      - alertname: StowageMoved
        eval_time: 2m
        exp_alerts:
          - exp_labels: {gvk: A, namespace: a, reason: Moved}
            exp_annotations: {summary: "1 of A now point at another place; undo the edit that `stowage status -n a` names"}

  # The clock starts at 0.
  - interval: 1m
    input_series:
      - {series: 'stowage_instance_running_primary{namespace="a",name="sound"}', values: 1x250}
      - {series: 'stowage_instance_recoverable_timestamp_seconds{namespace="a",name="sound"}', values: 0+60x250}
      - {series: 'stowage_instance_running_primary{namespace="a",name="stuck"}', values: 1x250}
      - {series: 'stowage_instance_recoverable_timestamp_seconds{namespace="a",name="stuck"}', values: 0x250}
      - {series: 'stowage_instance_running_primary{namespace="b",name="sound"}', values: _x180 1x70}
      - {series: 'stowage_instance_recoverable_timestamp_seconds{namespace="a",name="stopped"}', values: 0x250}
    alert_rule_test:
      - {alertname: StowageNotRecoverable, eval_time: 239m}
      - alertname: StowageNotRecoverable
        eval_time: 4h
        exp_alerts:
          - exp_labels: {namespace: a, name: stuck}
            exp_annotations: {summary: "DatabaseInstance a/stuck cannot be recovered to a moment of the last three hours; turn on point-in-time recovery in settings.backupConfiguration, or see why its backups fail"}
          - exp_labels: {namespace: b, name: sound}
            exp_annotations: {summary: "DatabaseInstance b/sound cannot be recovered to a moment of the last three hours; turn on point-in-time recovery in settings.backupConfiguration, or see why its backups fail"}

  - interval: 1m
    input_series:
      - {series: 'stowage_deleted_resource_purge_timestamp_seconds{namespace="a",kind="Bucket",name="soon",record="r"}', values: 3660x1}
      - {series: 'stowage_deleted_resource_purge_timestamp_seconds{namespace="a",kind="Bucket",name="later",record="s"}', values: 90000x1}
      - {series: 'stowage_deleted_resource_purge_timestamp_seconds{namespace="a",kind="Bucket",name="blocked",record="t"}', values: 1x1}
    alert_rule_test:
      - alertname: StowagePurgeSoon
        eval_time: 1m
        exp_alerts:
          - exp_labels: {namespace: a, kind: Bucket, name: soon, record: r}
            exp_annotations: {summary: "The data of the deleted Bucket a/soon is purged in 1h 0m 0s; to keep it, apply the resource again, or edit purgeAfter of the DeletedResource r"}

  - interval: 1m
    input_series:
      - {series: 'stowage_drifted_resources{gvk="A"}', values: 1x70}
      - {series: 'stowage_drifted_resources{gvk="mended"}', values: 1x30 0x40}
    alert_rule_test:
      - {alertname: StowageDrift, eval_time: 59m}
      - alertname: StowageDrift
        eval_time: 1h
        exp_alerts:
          - exp_labels: {gvk: A}
            exp_annotations: {summary: "1 of A differ from their spec; see status.drift"}

  - interval: 1m
    input_series:
      - {series: 'stowage_bucket_bytes{namespace="a",name="large"}', values: 950x20}
      - {series: 'stowage_bucket_quota_bytes{namespace="a",name="large"}', values: 1000x20}
      - {series: 'stowage_bucket_objects{namespace="a",name="large"}', values: 92x20}
      - {series: 'stowage_bucket_quota_objects{namespace="a",name="large"}', values: 100x20}
      - {series: 'stowage_bucket_bytes{namespace="a",name="many"}', values: 10x20}
      - {series: 'stowage_bucket_quota_bytes{namespace="a",name="many"}', values: 1000x20}
      - {series: 'stowage_bucket_objects{namespace="a",name="many"}', values: 10x20}
      - {series: 'stowage_bucket_quota_objects{namespace="a",name="many"}', values: 10x20}
      - {series: 'stowage_bucket_bytes{namespace="b",name="large"}', values: 900x20}
      - {series: 'stowage_bucket_quota_bytes{namespace="b",name="large"}', values: 1000x20}
      - {series: 'stowage_bucket_bytes{namespace="a",name="unlimited"}', values: 5000x20}
      - {series: 'stowage_bucket_bytes{namespace="a",name="closed"}', values: 0x20}
      - {series: 'stowage_bucket_quota_bytes{namespace="a",name="closed"}', values: 0x20}
    alert_rule_test:
      - {alertname: StowageBucketNearQuota, eval_time: 14m}
      - alertname: StowageBucketNearQuota
        eval_time: 15m
        exp_alerts:
          - exp_labels: {namespace: a, name: large}
            exp_annotations: {summary: "Bucket a/large is at 95% of a quota; raise spec.forProvider.quotas, or delete objects"}
          - exp_labels: {namespace: a, name: many}
            exp_annotations: {summary: "Bucket a/many is at 100% of a quota; raise spec.forProvider.quotas, or delete objects"}

  # The clock starts at 0.
  - interval: 1m
    input_series:
      - {series: 'stowage_key_expiry_timestamp_seconds{namespace="a",name="soon"}', values: 86520x3}
      - {series: 'stowage_key_expiry_timestamp_seconds{namespace="a",name="past"}', values: 60x3}
      - {series: 'stowage_key_expiry_timestamp_seconds{namespace="a",name="in-eight-days"}', values: 691200x3}
    alert_rule_test:
      - alertname: StowageKeyNearExpiry
        eval_time: 2m
        exp_alerts:
          - exp_labels: {namespace: a, name: soon}
            exp_annotations: {summary: "AccessKey a/soon expires in 1d 0h 0m 0s; give it a later spec.forProvider.expiration, or none"}
          - exp_labels: {namespace: a, name: past}
            exp_annotations: {summary: "AccessKey a/past has expired; give it a later spec.forProvider.expiration, or none"}

  - interval: 1m
    input_series:
      - {series: 'stowage_backend_calls_total{backend="garage",code="none"}', values: 0+1x20}
      - {series: 'stowage_backend_calls_total{backend="sql",code="4xx"}', values: 0+9x20}
      - {series: 'stowage_backend_calls_total{backend="sql",code="5xx"}', values: 0 1x19}
    alert_rule_test:
      - {alertname: StowageBackendFailing, eval_time: 9m}
      - alertname: StowageBackendFailing
        eval_time: 12m
        exp_alerts:
          - exp_labels: {backend: garage}
            exp_annotations: {summary: Calls to garage are failing}

  # Prompt for two hours, and then late.
  - interval: 1m
    input_series:
      - {series: 'stowage_poll_lag_seconds_bucket{le="600.0"}', values: 0+10x120 1200x120}
      - {series: 'stowage_poll_lag_seconds_bucket{le="1800.0"}', values: 0+10x241}
      - {series: 'stowage_poll_lag_seconds_bucket{le="+Inf"}', values: 0+10x241}
    alert_rule_test:
      - {alertname: StowagePollsLate, eval_time: 3h}
      - alertname: StowagePollsLate
        eval_time: 4h
        exp_alerts:
          - exp_annotations: {summary: Drift is noticed over 25 minutes late; raise --poll-rate if the back end can take it}

  - interval: 1m
    input_series:
      - {series: 'stowage_crd_skew{crd="buckets",problem="stale"}', values: 1x1}
      - {series: 'stowage_crd_skew{crd="users",problem="missing"}', values: 1x1}
    alert_rule_test:
      - alertname: StowageCrdSkew
        eval_time: 0m
        exp_alerts:
          - exp_labels: {crd: buckets, problem: stale}
            exp_annotations: {summary: The CRD buckets is older than the provider}
