# SPDX-License-Identifier: GPL-2.0-only

# No optimisation: each scenario must fault in a function and a frame of its own.
CFLAGS += -O0 -g -fno-omit-frame-pointer -Wall -Wextra -pthread
CFLAGS += $(KHDR_INCLUDES)

TEST_GEN_PROGS := $(basename $(wildcard *_test.c))
TEST_GEN_PROGS_EXTENDED := make_fault
LOCAL_HDRS := $(wildcard *.h)

include ../lib.mk

$(TEST_GEN_PROGS) $(TEST_GEN_PROGS_EXTENDED): ../perf_common/check.c arena.c scenario.c userfault.c
$(TEST_GEN_PROGS): event.c pressure.c
