# SPDX-License-Identifier: GPL-2.0-only
# This scrapes one `faultline watch --listen 9747`. List each machine of a fleet under targets.
global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - alerts.yml

scrape_configs:
  - job_name: faultline
    static_configs:
      - targets: ["127.0.0.1:9747"]
