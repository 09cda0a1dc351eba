# SPDX-License-Identifier: GPL-2.0-only

# Binding at load time keeps the dynamic linker out of the traces.
CFLAGS += -O1 -g -Wall -Wextra -pthread -fPIE -pie -Wl,-z,now
CFLAGS += $(KHDR_INCLUDES)

ifneq ($(filter x86_64-%,$(shell $(CROSS_COMPILE)gcc -dumpmachine)),)
TEST_GEN_PROGS := swtrace_filter_test swtrace_interplay_test swtrace_sink_test
TEST_GEN_FILES := calls
endif
LOCAL_HDRS := $(wildcard *.h)

include ../lib.mk

$(TEST_GEN_PROGS): ../perf_common/check.c calls.S code.S trace.c

# Both a library and a program.
$(OUTPUT)/calls: calls.S calls_start.S
	$(CC) -shared -nostdlib -Wl,-Bsymbolic,-e,calls_start $^ -o $@
