# SPDX-License-Identifier: GPL-2.0-only
groups:
  - name: faultline
    rules:
      - record: cgroup:faultline_slow_faults:count
        expr: >
          sum without (cause) (faultline_fault_seconds_count)
          - sum without (cause, le) (faultline_fault_seconds_bucket{le="0.1"})

      # increase() misses the first value of a series, and a rare stall may well be that. So the
      # second half takes a cgroup's first slow faults as new.
      - alert: SlowPageFault
        expr: >
          increase(cgroup:faultline_slow_faults:count[10m]) > 0
          or (cgroup:faultline_slow_faults:count > 0
          unless cgroup:faultline_slow_faults:count offset 10m)
        labels:
          severity: warning
        annotations:
          summary: "A page fault in {{ $labels.cgroup }} on {{ $labels.instance }} took over 100 ms."
          description: "Run `faultline faults -i` on the newest recording in the watch's folder."

      - alert: ShortOfMemory
        expr: >
          sum without (cause) (rate(faultline_fault_seconds_sum{cause=~"file-read|swap-in"}[5m])) > 0.1
          and sum without (wait) (rate(faultline_wait_seconds_total{wait="reclaim"}[5m])) > 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.cgroup }} on {{ $labels.instance }} keeps reading back what was evicted."

      - alert: MemoryThrottled
        expr: rate(faultline_stall_seconds_total{stall="throttled"}[5m]) > 0.05
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.cgroup }} on {{ $labels.instance }} is held back by its cgroup's limits."

      - alert: FaultlineIsMissingData
        expr: >
          increase(faultline_lost_faults_total[10m]) > 0
          or increase(faultline_failed_recordings_total[10m]) > 0
        labels:
          severity: info
        annotations:
          summary: "The watch on {{ $labels.instance }} has lost faults, or could not write a recording."
