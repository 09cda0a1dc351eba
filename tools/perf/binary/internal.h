/* What the files of this folder share. */
#ifndef FAULTLINE_BINARY_INTERNAL_H
#define FAULTLINE_BINARY_INTERNAL_H

#include "binary/binaries.h"
#include "binary/cfi.h"
#include "binary/identity.h"
#include "binary/mapped.h"
#include "binary/symbols.h"

struct binaries {
	const struct recording *recording;
	struct binaries_options options;
	bool live;
	struct notes *notes;
	struct names names;
	struct table by_key; /* struct mapped_key -> struct known_binary */
	VEC(struct binary *) all;
	struct binary *kernel;
	struct kallsyms *kallsyms, *guest_kallsyms; /* NULL until the kernel's names are needed */
	struct table runtimes; /* const struct runtime *, by PID */
	struct debuginfod *debuginfod; /* NULL until a file is first fetched */
};

/* Each part is loaded when it is first needed, and tried only once. */
enum binary_part {
	PART_IMAGE = 1 << 0,
	PART_DEBUG = 1 << 1,
	PART_SYMBOLS = 1 << 2,
	PART_DWARF = 1 << 3,
	PART_EH_FRAME = 1 << 4,
	PART_DEBUG_FRAME = 1 << 5,
	PART_VARIABLES = 1 << 6,
	PART_GO_TABLE = 1 << 7,
};

struct binary {
	struct binaries *owner;
	enum mapped_kind kind;
	const char *path, *name;
	struct mmap_record mmap; /* the first that mapped it */
	struct names names; /* those worked out from its contents */
	bool guest;
	bool kept; /* by the next sweep */
	bool has_fingerprint; /* the recorder looked for the file; it is 0 if that failed */
	u64 fingerprint;
	u64 mapping_time; /* of its first record */
	u64 stamp, written_at; /* of a live file, when it was opened */
	u64 open_inode, open_stamp; /* the same, if it is mapped rather than copied; or 0 */

	u32 tried; /* enum binary_part */
	struct image *image; /* the file that was mapped */
	struct image *debug; /* its separate debug file */
	struct image *mini_debug;
	u64 shift; /* of a kernel or module, from its link addresses */
	struct symbols symbols, variables;
	struct debug_info *debug_info;
	Dwarf_CFI *eh_frame;
	Dwarf *frame_dwarf; /* the owner of .debug_frame */
	struct go_table *go_table;
	struct jit *jit;
	const struct runtime *runtime; /* what makes the JIT code, or NULL */
};

/* True the first time for each part. */
static inline bool binary__must_load(struct binary *binary, enum binary_part part)
{
	bool first = !(binary->tried & part);

	binary->tried |= part;
	return first;
}

void binary__delete(struct binary *binary);

/* Returns NULL unless the binary is a Go program. */
const struct go_table *binary__go_table(struct binary *binary);

/* locate.c, with binary__image(). The first gives the right file, or NULL. */
struct image *binary__debug_image(struct binary *binary);
bool binary__is_intact(const struct binary *binary);

/* The file at a path under --symfs, if it has @id or that is empty. */
__printf(3, 4) struct image *binaries__open(const struct binaries *binaries,
					    const struct build_id *id, const char *format, ...);
struct image *binaries__open_debug(const struct binaries *binaries, const struct build_id *id);

/* Opens the copy that a recorder kept of a file without a build ID, or returns -1. */
int binaries__open_copy(const struct binaries *binaries, u64 fingerprint);

/* debuginfod.c: these return NULL unless the user has asked for files to be fetched. */
struct image *binaries__fetch_debug(struct binaries *binaries, const struct build_id *id);
struct image *binaries__fetch_program(struct binaries *binaries, const struct build_id *id);
void debuginfod__delete(struct debuginfod *debuginfod);

/* pack.c: the files that an archive may hold for a binary. */
enum packed_role {
	PACKED_IMAGE,
	PACKED_DEBUG,
	PACKED_SHARED_DEBUG,
	PACKED_SYMBOLS, /* of the kernel or a module */
};

struct image *binary__unpack(const struct binary *binary, enum packed_role role);
bool binary__unpack_symbols(struct binary *binary);

/* hints.c: these find out which runtime a process has. */
void hints__see_mapping(struct binaries *binaries, const struct mmap_record *mmap);
const struct runtime *hints__runtime_of(const struct binaries *binaries, s32 pid);

/* kernel.c */
struct image *kernel__find_image(struct binary *binary);
void kernel__load_symbols(struct binary *binary);
void kallsyms__delete(struct kallsyms *kallsyms);

/* debug_info.c: NULL if the binary has no DWARF. */
struct debug_info *debug_info__new(struct binary *binary);
void debug_info__delete(struct debug_info *info);
/* Returns the file that dwz has moved a part of the DWARF to, or NULL. */
const struct image *debug_info__shared_image(const struct debug_info *info);
size_t debug_info__lines(struct debug_info *info, u64 address, struct source_line *lines,
			 size_t room);

/* The name as it is printed. It lives as long as @binary and @raw_name do. */
const char *binary__plain_name(struct binary *binary, const char *raw_name);

#endif /* FAULTLINE_BINARY_INTERNAL_H */
