# SPDX-License-Identifier: GPL-2.0-only
# The programs of `make stress`, for one guest: make OUTPUT=DIR [CROSS_COMPILE=PREFIX]

override CC := $(CROSS_COMPILE)gcc
# No optimisation, as for the selftests whose code this borrows.
override CFLAGS := -O0 -g -fno-omit-frame-pointer -Wall -Wextra -Werror -pthread -fPIE
override CPPFLAGS := -D_GNU_SOURCE -I../../../include/uapi -MMD -MP

VPATH := $(addprefix ../selftests/,perf_common perf_fault perf_context swtrace)
OWN := $(filter-out short_lived.c load_swtrace.c,$(wildcard *.c))
PARTS := $(basename $(OWN)) arena check scenario userfault loopback sampler
ifneq ($(filter x86_64-%,$(shell $(CC) -dumpmachine)),)
PARTS += load_swtrace trace calls
endif

.PHONY: all
all: $(OUTPUT)/stress $(OUTPUT)/short_lived

# Binding at load time keeps the dynamic linker out of the branch traces.
$(OUTPUT)/stress: $(PARTS:%=$(OUTPUT)/%.o)
	$(CC) $(CFLAGS) -pie -Wl,-z,now $^ -o $@

$(OUTPUT)/short_lived: $(OUTPUT)/short_lived.o
	$(CC) $(CFLAGS) -static $^ -o $@

$(OUTPUT)/%.o: %.c Makefile
	$(CC) $(CPPFLAGS) $(CFLAGS) -c $< -o $@

$(OUTPUT)/%.o: %.S Makefile
	$(CC) $(CPPFLAGS) -c $< -o $@

-include $(wildcard $(OUTPUT)/*.d)
