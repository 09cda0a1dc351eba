# SPDX-License-Identifier: GPL-2.0-only

CFLAGS += -O0 -g -Wall -Wextra
CFLAGS += $(KHDR_INCLUDES)

TEST_GEN_PROGS := mmap_test

include ../lib.mk

$(TEST_GEN_PROGS): ../perf_common/check.c
