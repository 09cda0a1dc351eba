# SPDX-License-Identifier: GPL-2.0-only
"""The files that sysfs has for each branch tracer, from which tests make up a machine."""

PMUS = {
    "swtrace": {"type": 20, "nr_addr_filters": 8, "sinks/aux": "0x1", "sinks/samples": "0x2"},
    "intel_bts": {"type": 21},
    "intel_pt": {"type": 22, "nr_addr_filters": 2, "format/tsc": "config:10"},
    "cs_etm": {"type": 23, "nr_addr_filters": 16, "format/sinkid": "config2:0-31",
               "sinks/tmc_etf0": "0x5c3d1a2b", "sinks/tmc_etr0": "0x83b0f4e1"},
}
