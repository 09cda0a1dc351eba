# SPDX-License-Identifier: GPL-2.0-only
# README.md lists the targets. V=1 shows the commands.

ifeq ($(V)$(findstring s,$(firstword -$(MAKEFLAGS))),)
quietly = @printf '  %-5s %s\n' $(1) $(2) >&2;
endif

MAKEFLAGS += --no-builtin-rules --no-print-directory
JOBS := $(shell nproc)

.PHONY: all demo check check-all check-tool check-ports check-series bench lint clean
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

# Documentation/developing/testing.md describes the suites. scripts/run-tests builds what they need.
TOOL_SUITES := lint unit tool sanitized once runner
CHECK_SUITES := $(TOOL_SUITES) debian kernel guest stress
SERIES_SUITES := series each-patch
MAINLINE_SUITES := mainline mainline-guest $(PORTS:%=mainline-%)
BPF_SUITES := debian-6.12 debian-5.10 debian-arm64 crowds

check:
	@scripts/install-packages tool check kernel
	@scripts/run-tests $(CHECK_SUITES)

check-all:
	@scripts/install-packages tool check kernel series $(PORTS)
	@scripts/run-tests $(CHECK_SUITES) builds $(BPF_SUITES) $(PORTS) tracers $(SERIES_SUITES) \
		$(MAINLINE_SUITES)

check-tool:
	@scripts/install-packages tool check
	@scripts/run-tests $(TOOL_SUITES)

check-ports:
	@scripts/install-packages tool kernel $(PORTS)
	@scripts/run-tests $(PORTS)

check-series:
	@scripts/install-packages tool kernel series
	@scripts/run-tests $(SERIES_SUITES)

bench:
	@scripts/install-packages tool kernel bench
	@$(MAKE) -j$(JOBS) build/faultline
	@scripts/bench

lint:
	@scripts/install-packages tool check
	@scripts/run-tests lint

clean:
	rm -rf build
