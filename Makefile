# SPDX-License-Identifier: GPL-2.0-only
# README.md lists the targets. V=1 shows the commands.

ifeq ($(V)$(findstring s,$(firstword -$(MAKEFLAGS))),)
quietly = @printf '  %-5s %s\n' $(1) $(2) >&2;
endif

MAKEFLAGS += --no-builtin-rules --no-print-directory
JOBS := $(shell nproc)

.PHONY: all demo check check-tool check-series bench lint clean
all: build/faultline

include tools/perf/tool.mk
include tools/perf/tests/fuzz/fuzz.mk
include scripts/install.mk
-include scripts/kernel.mk
-include scripts/stress.mk

demo:
	@scripts/install-packages tool
	@$(MAKE) -j$(JOBS) build/faultline
	@scripts/demo

check:
	@scripts/install-packages tool check kernel $(PORTS)
	@$(MAKE) -j$(JOBS) test-programs
	@scripts/run-tests kernel $(PORTS) lint guest sanitized tool once stress unit

check-tool:
	@scripts/install-packages tool check
	@$(MAKE) -j$(JOBS) test-programs
	@scripts/run-tests lint unit tool sanitized once

check-series:
	@scripts/install-packages kernel
	@scripts/run-tests series

bench:
	@scripts/install-packages tool kernel bench
	@$(MAKE) -j$(JOBS) build/faultline
	@scripts/bench

lint:
	@scripts/install-packages tool check
	@scripts/run-tests lint

clean:
	rm -rf build
