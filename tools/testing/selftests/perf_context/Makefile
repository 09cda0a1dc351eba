# SPDX-License-Identifier: GPL-2.0-only

# No optimisation: the tests look for their own frames, and forge some.
CFLAGS += -O0 -g -fno-omit-frame-pointer -Wall -Wextra
CFLAGS += $(KHDR_INCLUDES)

TEST_GEN_PROGS := bounds_test nesting_test
TEST_GEN_PROGS_EXTENDED := run_loopback
LOCAL_HDRS := $(wildcard *.h)

ifneq ($(and $(wildcard kvm_test.c),$(filter x86_64-%,$(shell $(CROSS_COMPILE)gcc -dumpmachine))),)
TEST_GEN_PROGS += kvm_test
TEST_GEN_PROGS_EXTENDED += run_guest
endif

include ../lib.mk

$(TEST_GEN_PROGS) $(TEST_GEN_PROGS_EXTENDED): ../perf_common/check.c
$(TEST_GEN_PROGS): sampler.c
$(OUTPUT)/nesting_test: symbols.c
$(OUTPUT)/nesting_test $(OUTPUT)/run_loopback: loopback.c
$(OUTPUT)/kvm_test $(OUTPUT)/run_guest: guest.c guest_code.S
