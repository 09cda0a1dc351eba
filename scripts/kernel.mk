# SPDX-License-Identifier: GPL-2.0-only
# The kernel series and its guests. Documentation/developing/kernel.md is the guide.

ARCH ?= x86_64
VARIANT ?= test
export LINUX LINUX_SRC

# The architectures that are cross-built, and ARCH if it is one of them.
PORTS := ppc64le arm64
PORT := $(filter $(PORTS),$(ARCH))

# CMD reaches the guest as it was typed: neither make nor the host's shell expands it.
unexport CMD
vm: export FAULTLINE_CMD := $(value CMD)

.PHONY: kernel-image vm series kernel-apply kernel-write-back kernel-packages

kernel-packages:
	@scripts/install-packages kernel $(PORT)

kernel-image: kernel-packages
	@scripts/kernel image --arch '$(ARCH)' --variant '$(VARIANT)'

# port_build(architecture, compiler prefix): build/ARCH/faultline, against the guest's libraries.
define port_build
$(call tool_build,build/$(1),,build/$(1)/sysroot)
build/$(1)/%: override CC := $(2)gcc --sysroot=build/$(1)/sysroot

.PHONY: build/$(1)/sysroot
build/$(1)/sysroot:
	@scripts/install-packages tool kernel $(1)
	@mkdir -p $$(@D) && root=$$$$(scripts/kernel sysroot --arch $(1)) && ln -sfn "$$$$root" $$@
endef

$(eval $(call port_build,ppc64le,powerpc64le-linux-gnu-))
$(eval $(call port_build,arm64,aarch64-linux-gnu-))

vm: kernel-packages $(if $(PORT),,build/faultline)
	@$(if $(PORT),$(MAKE) -j$(JOBS) -s build/$(PORT)/faultline)
	@scripts/vm --arch '$(ARCH)' --variant '$(VARIANT)' $(if $(TIMEOUT),--timeout '$(TIMEOUT)') \
		$(if $(SHARE),--share '$(SHARE)') $(if $(APPEND),--append '$(APPEND)') \
		$${FAULTLINE_CMD:+-- "$$FAULTLINE_CMD"}

series: kernel-packages
	@scripts/kernel series

kernel-apply: kernel-packages
	@scripts/kernel apply $(if $(TREE),'$(TREE)')

kernel-write-back: kernel-packages
	@scripts/kernel write-back $(if $(TREE),'$(TREE)')
