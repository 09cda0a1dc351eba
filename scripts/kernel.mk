# SPDX-License-Identifier: GPL-2.0-only
# The kernel series and its guests. Documentation/kernel.md is the guide.

ARCH ?= x86_64
VARIANT ?= test
export LINUX_SRC

# CMD reaches the guest as it was typed: neither make nor the host's shell expands it.
unexport CMD
vm: export FAULTLINE_CMD := $(value CMD)

.PHONY: kernel-image vm series kernel-apply kernel-write-back kernel-packages

kernel-packages:
	@scripts/install-packages kernel

kernel-image: kernel-packages
	@scripts/kernel image --arch '$(ARCH)' --variant '$(VARIANT)'

vm: kernel-packages build/faultline
	@scripts/vm --arch '$(ARCH)' --variant '$(VARIANT)' $(if $(TIMEOUT),--timeout '$(TIMEOUT)') \
		$(if $(SHARE),--share '$(SHARE)') $${FAULTLINE_CMD:+-- "$$FAULTLINE_CMD"}

series: kernel-packages
	@scripts/kernel series

kernel-apply: kernel-packages
	@scripts/kernel apply $(if $(TREE),'$(TREE)')

kernel-write-back: kernel-packages
	@scripts/kernel write-back $(if $(TREE),'$(TREE)')
