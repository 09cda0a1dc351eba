# SPDX-License-Identifier: GPL-2.0-only
# Documentation/developing/stress.md is the guide.

MINUTES ?= 15

.PHONY: stress
stress: kernel-packages
	@scripts/install-packages tool
	@$(MAKE) -j$(JOBS) -s build/$(if $(PORT),$(PORT)/)faultline
	@scripts/stress --arch '$(ARCH)' --minutes '$(MINUTES)' $(if $(APPEND),--append '$(APPEND)') \
		$(if $(filter file,$(origin VARIANT)),,--variant '$(VARIANT)')
