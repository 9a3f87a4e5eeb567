groups:
  - name: cronce
    rules:
      - alert: CronceCannotFire
        expr: absent(cronce_ready == 1)
        for: 2m
        labels: { severity: page }
        annotations:
          summary: No instance of cronce can claim occurrences

      - alert: CronceOccurrencesDidNotRun
        expr: sum by (outcome, code) (increase(cronce_occurrences_total{outcome=~"missed|lost"}[10m])) > 0
        labels: { severity: page }
        annotations:
          summary: 'Occurrences were {{ $labels.outcome }} ({{ $labels.code }}), and nothing retries them'

      - alert: CronceUnhealthySchedules
        expr: max(cronce_schedules{health="unhealthy"}) > 0
        labels: { severity: ticket }
        annotations:
          summary: '{{ $value }} schedules are unhealthy'

      - alert: CronceUnservedPool
        expr: max(cronce_unserved_pools) > 0
        for: 2m
        labels: { severity: page }
        annotations:
          summary: A pool has schedules and no instance

      - alert: CronceStartsAreOverdue
        expr: max(cronce_overdue) > 0
        for: 2m
        labels: { severity: ticket }
        annotations:
          summary: Starts are waiting, for room or for an instance

      - alert: CronceUnresolvedOccurrences
        expr: max(cronce_unresolved) > 0
        for: 4h
        labels: { severity: ticket }
        annotations:
          summary: Occurrences did not succeed, and nobody has dealt with them

      - alert: CronceNoticesUndelivered
        expr: max(cronce_notices_undelivered) > 0
        for: 10m
        labels: { severity: ticket }
        annotations:
          summary: cronce cannot deliver its own alerts

      # One for each schedule that must succeed by a certain age.
      - alert: NightlyInvoicesAreStale
        expr: time() - max(cronce_last_success_timestamp_seconds{schedule="nightly-invoices"}) > 26 * 3600
        labels: { severity: page }
        annotations:
          summary: nightly-invoices has not succeeded for over 26 hours
