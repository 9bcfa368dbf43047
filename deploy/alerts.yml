# Rules for Prometheus, which is to scrape /metrics in a job named twinbase.
groups:
  - name: twinbase
    rules:
      - alert: TwinbaseDown
        expr: up{job="twinbase"} == 0 or absent(up{job="twinbase"})
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "Twinbase does not answer"
          description: Nothing is synced, and PostgreSQL keeps its log for it meanwhile.
      - alert: TwinbaseStoreDown
        expr: twinbase_store_up == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "Store {{ $labels.side }} is down"
          description: /readyz says why. Twinbase carries on by itself once the store is back.
      - alert: TwinbaseFeedDown
        expr: twinbase_feed_up == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "The change feed of store {{ $labels.side }} is broken or stalled"
          description: Changes in that store do not arrive as they happen. /readyz says why.
      - alert: TwinbaseMissedChanges
        expr: increase(twinbase_missed_changes_total[1h]) > 0
        labels: {severity: warning}
        annotations:
          summary: "A change feed of {{ $labels.mapping }} missed {{ $value | humanize }} changes in the last hour"
          description: The audit found them, and Twinbase replicates them. Look for writes that bypass the store's log or triggers.
      - alert: TwinbaseRepairing
        expr: twinbase_repairing == 1
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.mapping }} has missed changes that are not yet replicated"
          description: Its rescan is still under way, or the mapping has paused.
      - alert: TwinbaseAuditOverdue
        expr: time() - twinbase_audit_last_pass_timestamp_seconds > 86400 unless (twinbase_paused == 1 or twinbase_scheduled == 1 or twinbase_copy_progress_ratio < 1)
        for: 1d
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.mapping }} has not been compared whole for over a day"
          description: A change that its feed missed may go unnoticed for that long. Look for a backlog that never ends.
      - alert: TwinbaseTargetEdited
        expr: twinbase_target_edits > 0
        for: 15m
        labels: {severity: info}
        annotations:
          summary: "{{ $labels.mapping }} has {{ $value }} edited records in its one-way target"
          description: The edits stay there. Repair, on the control room's Verify page, reverts them.
      - alert: TwinbaseLagging
        expr: twinbase_replication_lag_seconds > 60 unless ignoring (side) (twinbase_paused == 1 or twinbase_scheduled == 1 or twinbase_copy_progress_ratio < 1)
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.mapping }} is {{ $value | humanizeDuration }} behind in {{ $labels.side }}"
          description: Look for a lock that is held for long, or for more writes than can cross.
      - alert: TwinbasePaused
        expr: twinbase_paused == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.mapping }} is paused"
          description: Its page in the control room says why, and offers the ways on.
      - alert: TwinbaseOpenConflicts
        expr: twinbase_open_conflicts > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.mapping }} has {{ $value }} open conflicts"
          description: The sides differ there until a person chooses.
      - alert: TwinbaseNumberConflicts
        expr: twinbase_recent_number_conflicts > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.mapping }} has {{ $value }} recent conflicts on the number {{ $labels.field }}"
          description: "If applications add to or subtract from it, changes are being lost. Correct the values that 'twinbase conflicts' lists, and use merge: sum for the field."
      - alert: TwinbaseParkedRecords
        expr: twinbase_parked_records > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.mapping }} has {{ $value }} records parked in {{ $labels.side }}"
          description: The control room gives the reason for each.
      - alert: TwinbaseRetainedLog
        expr: twinbase_retained_log_bytes > 5 * 2^30
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Store {{ $labels.side }} keeps {{ $value | humanize1024 }}B of log for Twinbase"
          description: It may fill the server's disk. Look for lag, or for a transaction that stays open.
