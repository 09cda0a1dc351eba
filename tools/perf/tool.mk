# SPDX-License-Identifier: GPL-2.0-only
# The profiler and its unit tests, built twice: plainly in build/, with sanitizers in build/sanitize/.

TOOL := tools/perf
TOOL_SOURCES := $(sort $(shell find $(TOOL) -name '*.c' -not -name '*.bpf.c' -not -path '$(TOOL)/tests/*'))
TOOL_LIBRARY := $(filter-out $(TOOL)/cmd/main.c,$(TOOL_SOURCES))
UNIT_TESTS := $(patsubst $(TOOL)/tests/unit/%.c,%,$(wildcard $(TOOL)/tests/unit/*_test.c))
UNIT_SUPPORT := $(filter-out %_test.c,$(wildcard $(TOOL)/tests/unit/*.c))

CFLAGS ?= -O2 -g
# __SANE_USERSPACE_TYPES__ makes __u64 a long long on ppc64le, as it is elsewhere.
TOOL_FLAGS := -std=gnu11 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -D__SANE_USERSPACE_TYPES__ \
	-I$(TOOL) -Iinclude/uapi -Wall -Wextra -Wshadow -Wmissing-prototypes -Wvla
TOOL_LIBS := -pthread -Wl,--as-needed -ldw -lelf -ltraceevent -lzstd -llzma -lz \
	-lxxhash -liberty -lunwind-generic -lunwind -lm -ldl
SANITIZE_FLAGS := -O1 -Werror -fsanitize=address,undefined -fno-sanitize-recover=all \
	-fno-omit-frame-pointer

# The optional libraries, each as NAME:HEADER. They are loaded at run time; see base/library.h.
OPTIONAL_LIBRARIES := NCURSES:curses.h HTTP:microhttpd.h DEBUGINFOD:elfutils/debuginfod.h \
	IPT:intel-pt.h OPENCSD:opencsd/ete/trc_pkt_types_ete.h CAPSTONE:capstone/capstone.h

# These are the functions of libtraceevent that Debian 11's lacks.
NEWER_FUNCTIONS := tep_set_loglevel tep_print_field_content

# The BPF programs also need clang. They are for x86-64 and arm64.
CLANG ?= clang
BPF_ARCH_x86_64 := x86
BPF_ARCH_aarch64 := arm64
BPF_ARCH = $(BPF_ARCH_$(firstword $(subst -, ,$(shell $(CC) -dumpmachine))))
BPF_FLAGS = -target bpf -O2 -g -Wall -Wextra -Wno-unused-parameter -Werror \
	-D__TARGET_ARCH_$(or $(BPF_ARCH),x86) -I$(TOOL) -Iinclude/uapi \
	-idirafter /usr/include/$(shell cc -print-multiarch)
BUILDS_BPF := $(and $(shell $(CLANG) -target bpf -print-target-triple 2>/dev/null), \
	$(shell pkg-config --exists 'libbpf >= 1' 2>/dev/null && echo yes))

# Defines HAVE_NAME for each. The file is written only if it changes, so that nothing is rebuilt
# otherwise.
define find_libraries
found=$$(for each in $(OPTIONAL_LIBRARIES); do \
	$(CC) $(CPPFLAGS) -M -include $${each#*:} -xc /dev/null >/dev/null 2>&1; \
	echo "#define HAVE_$${each%:*} $$((!$$?))"; done; \
	declared=$$($(CC) $(CPPFLAGS) -E -include traceevent/event-parse.h -xc /dev/null); \
	for each in $(NEWER_FUNCTIONS); do \
	echo "#define HAVE_$$each $$(echo "$$declared" | grep -cwm1 $$each)"; done; \
	echo "#define HAVE_BPF $(if $(and $(BUILDS_BPF),$(BPF_ARCH)),1,0)"); \
[ "$$found" = "$$(cat $@ 2>/dev/null)" ] || { mkdir -p $(@D) && echo "$$found" >$@; }
endef

# tool_build(folder, extra flags, what provides the libraries)
define tool_build
$(1)/include/faultline/libraries.h: always | $(3)
	@$$(find_libraries)

$(1)/obj/%.o: $(TOOL)/%.c $(TOOL)/tool.mk | $(1)/include/faultline/libraries.h
	@mkdir -p $$(@D)
	$$(call quietly,CC,$$@)$$(CC) $$(TOOL_FLAGS) -I$(1)/include $$(CPPFLAGS) $$(CFLAGS) $(2) \
		-MMD -MP -c $$< -o $$@

# The compiler does not list what the assembler embeds.
$(1)/obj/export/page.o: $(wildcard $(TOOL)/export/page/*)

$(1)/obj/faults/source/bpf/loader.o: $(if $(BUILDS_BPF),$(1)/include/faultline/faults.bpf.o)

$(1)/include/faultline/faults.bpf.o: $(TOOL)/faults/source/bpf/faults.bpf.c $(TOOL)/tool.mk \
		$(wildcard $(TOOL)/faults/source/bpf/*.h)
	@mkdir -p $$(@D)
	$$(call quietly,BPF,$$@)$$(CLANG) $$(BPF_FLAGS) -fdebug-prefix-map=$$(CURDIR)=. -c $$< -o $$@

$(1)/libfaultline.a: $(TOOL_LIBRARY:$(TOOL)/%.c=$(1)/obj/%.o)
	@rm -f $$@ && $$(AR) rcsT $$@ $$^

$(1)/faultline: $(TOOL_SOURCES:$(TOOL)/%.c=$(1)/obj/%.o)
	$$(call quietly,LINK,$$@)$$(CC) $$(CFLAGS) $(2) $$(LDFLAGS) $$^ $$(TOOL_LIBS) -o $$@

$(1)/unit/%: $(1)/obj/tests/unit/%.o $(UNIT_SUPPORT:$(TOOL)/%.c=$(1)/obj/%.o) $(1)/libfaultline.a
	@mkdir -p $$(@D)
	$$(call quietly,LINK,$$@)$$(CC) $$(CFLAGS) $(2) $$(LDFLAGS) $$^ $$(TOOL_LIBS) \
		$$(shell pkg-config --libs check) -o $$@

-include $(shell find $(1)/obj -name '*.d' 2>/dev/null)
endef

$(eval $(call tool_build,build,,tool-libraries))
$(eval $(call tool_build,build/sanitize,$(SANITIZE_FLAGS),tool-libraries))
# scripts/check-builds names a folder for each compiler or system that it tries.
$(if $(OTHER_BUILD),$(eval $(call tool_build,$(OTHER_BUILD),,tool-libraries)))
.SECONDARY:

.PHONY: always tool-libraries tool-flags bpf-flags test-programs
tool-libraries:
	@pkg-config --exists libdw libelf libtraceevent libzstd liblzma libxxhash zlib || { \
		echo 'Libraries are missing. `scripts/install-packages tool` installs them.' >&2; exit 1; }

tool-flags: build/include/faultline/libraries.h
	@echo $(TOOL_FLAGS) -Ibuild/include

bpf-flags:
	@echo $(BPF_FLAGS)

test-programs: build/faultline build/sanitize/faultline $(UNIT_TESTS:%=build/sanitize/unit/%)
