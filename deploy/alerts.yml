# Prometheus alerting rules. They expect a job named twinbase that scrapes /metrics.
groups:
  - name: twinbase
    rules:
      - alert: TwinbaseDown
        expr: up{job="twinbase"} == 0 or absent(up{job="twinbase"})
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "Twinbase is not responding"
          description: Prometheus cannot scrape Twinbase. If Twinbase is down, nothing is replicated, and its replication slots make PostgreSQL retain WAL.
      - alert: TwinbaseStoreDown
        expr: twinbase_store_up == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "Store {{ $labels.side }} is down"
          description: Run 'twinbase status' to see the cause. Replication resumes automatically when the store is back.
      - alert: TwinbaseFeedDown
        expr: twinbase_feed_up == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "The change feed of store {{ $labels.side }} is broken or stalled"
          description: Changes in this store are not being replicated as they happen. Run 'twinbase status' to see the cause.
      - alert: TwinbaseMissedChanges
        expr: increase(twinbase_missed_changes_total[1h]) > 0
        labels: {severity: warning}
        annotations:
          summary: "A change feed of {{ $labels.mapping }} missed {{ $value | humanize }} changes in the last hour"
          description: The audit found the changes, and Twinbase replicates them automatically. Look for writes that bypass the store's log or triggers.
      - alert: TwinbaseRepairing
        expr: twinbase_repairing == 1
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.mapping }} has missed changes that are not yet replicated"
          description: The mapping's reconciliation scan is still running, or the mapping is paused. Run 'twinbase status' to see which.
      - alert: TwinbaseAuditOverdue
        expr: time() - twinbase_audit_last_pass_timestamp_seconds > 86400 unless (twinbase_paused == 1 or twinbase_scheduled == 1 or twinbase_copy_progress_ratio < 1)
        for: 1d
        labels: {severity: warning}
        annotations:
          summary: "The audit has not completed a pass over {{ $labels.mapping }} for more than a day"
          description: A change that a change feed missed may go unnoticed until a pass completes. Look for a replication backlog that never clears.
      - alert: TwinbaseTargetEdited
        expr: twinbase_target_edits > 0
        for: 15m
        labels: {severity: info}
        annotations:
          summary: "{{ $labels.mapping }} has {{ $value }} edited records in its one-way target"
          description: Edits to the target of a one-way mapping are not replicated. To revert them, use Repair on the control room's Verify page.
      - alert: TwinbaseLagging
        expr: twinbase_replication_lag_seconds > 60 unless ignoring (side) (twinbase_paused == 1 or twinbase_scheduled == 1 or twinbase_copy_progress_ratio < 1)
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.mapping }} is {{ $value | humanizeDuration }} behind in {{ $labels.side }}"
          description: Look for a long-held lock, or for a write rate higher than Twinbase can replicate.
      - alert: TwinbasePaused
        expr: twinbase_paused == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.mapping }} is paused"
          description: The mapping's page in the control room shows the cause and the ways to resume it.
      - alert: TwinbaseOpenConflicts
        expr: twinbase_open_conflicts > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.mapping }} has {{ $value }} open conflicts"
          description: The two sides differ in these records until you resolve the conflicts. Run 'twinbase conflicts' to list them.
      - alert: TwinbaseNumberConflicts
        expr: twinbase_recent_number_conflicts > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.mapping }} has {{ $value }} recent conflicts on the numeric field {{ $labels.field }}"
          description: "If applications add to or subtract from this field, changes are being lost. Correct the values that 'twinbase conflicts' lists, and use merge: sum for the field."
      - alert: TwinbaseParkedRecords
        expr: twinbase_parked_records > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.mapping }} has {{ $value }} records parked in {{ $labels.side }}"
          description: These records cannot be read or written. Run 'twinbase parked' to see the reason for each.
      - alert: TwinbaseHeldBackRecords
        expr: twinbase_held_back_records > 0
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.mapping }} has {{ $value }} records held back from {{ $labels.side }}"
          description: These records wait for a parked record of their transaction. Run 'twinbase parked' to see that record.
      - alert: TwinbaseSplitTransactions
        expr: increase(twinbase_split_transactions_total{cause="parked"}[1h]) > 0
        labels: {severity: warning}
        annotations:
          summary: "Transactions from {{ $labels.source }} were applied to {{ $labels.side }} without a parked record"
          description: Totals in this store may be wrong until the record is written. Run 'twinbase parked' to see the record.
      - alert: TwinbaseRetainedLog
        expr: twinbase_retained_log_bytes > 5 * 2^30
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Store {{ $labels.side }} retains {{ $value | humanize1024 }}B of WAL or other change log for Twinbase"
          description: The retained log may fill the server's disk. Look for replication lag or a long-running transaction.
