# SPDX-License-Identifier: GPL-2.0-only
# The fuzz targets: under libFuzzer in build/fuzz/, and replaying files in build/sanitize/.

FUZZ_SOURCES := $(filter-out %/engine.c %/jail.c %/replay.c,$(wildcard $(TOOL)/tests/fuzz/*.c))
FUZZ_FLAGS := $(filter-out -Werror,$(SANITIZE_FLAGS)) -gline-tables-only -fsanitize=fuzzer-no-link \
	-fprofile-instr-generate -fcoverage-mapping
FUZZ_CC ?= clang
FUZZ_SECONDS ?= 600

# fuzz_objects(folder, the sources that drive the targets)
fuzz_objects = $(patsubst $(TOOL)/%.c,$(1)/obj/%.o,$(FUZZ_SOURCES) $(2:%=$(TOOL)/tests/fuzz/%.c)) \
	$(1)/libfaultline.a

$(eval $(call tool_build,build/fuzz,$(FUZZ_FLAGS)))
build/fuzz/%: override CC = $(FUZZ_CC)

build/fuzz/fuzzer: $(call fuzz_objects,build/fuzz,engine jail)
	$(call quietly,LINK,$@)$(CC) $(FUZZ_FLAGS) -fsanitize=fuzzer $(LDFLAGS) $^ $(TOOL_LIBS) -o $@

build/sanitize/replay: $(call fuzz_objects,build/sanitize,replay)
	$(call quietly,LINK,$@)$(CC) $(CFLAGS) $(SANITIZE_FLAGS) $(LDFLAGS) $^ $(TOOL_LIBS) -o $@

test-programs: build/sanitize/replay

.PHONY: fuzz
fuzz:
	@scripts/install-packages tool fuzz
	@$(MAKE) -j$(JOBS) build/fuzz/fuzzer
	@scripts/fuzz $(FUZZ_SECONDS) $(FUZZ_TARGETS)
