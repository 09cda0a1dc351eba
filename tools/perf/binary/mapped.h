/* What a mapping record stands for, and the way to the very file that a live process maps. */
#ifndef FAULTLINE_BINARY_MAPPED_H
#define FAULTLINE_BINARY_MAPPED_H

#include <sys/stat.h>

#include "binary/image.h"
#include "event/record.h"

#define KERNEL_NAME "[kernel.kallsyms]"
#define GUEST_KERNEL_NAME "[guest.kernel.kallsyms]"
#define VDSO_NAME "[vdso]"

enum mapped_kind {
	MAPPED_FILE,
	MAPPED_VDSO,
	MAPPED_KERNEL,
	MAPPED_MODULE,
	MAPPED_ANONYMOUS,
	MAPPED_JITDUMP,
	MAPPED_OTHER, /* it has a name and nothing to read */
};

enum mapped_kind mapped__kind(const struct mmap_record *mmap, u32 cpumode);

/*
 * A JIT compiler that keeps its code unwritable maps one file twice, and writes through the other
 * mapping. This returns true for a file that is used so, unless it turns out to be an ELF file.
 */
bool mapped__may_be_jit(const struct mmap_record *mmap);

/* Equal for two mappings of one file, unless that was rewritten in place between them. */
struct mapped_key {
	const char *name; /* interned */
	u64 device, inode, generation;
	u64 fingerprint; /* 0 if the record has no build ID */
};

struct mapped_key mapped__key(const struct mmap_record *mmap, const char *interned_name);

/* True if @fd has the inode that @mmap names, or if that names none. */
bool mapped__is_inode(const struct mmap_record *mmap, int fd);

/* Opens the file, wherever it now is. -1 if it is out of reach. */
int mapped__open(const struct mmap_record *mmap);

/* True for a file of the system's packages. Those are replaced, and never rewritten in place. */
bool mapped__is_packaged(const char *path, const struct stat *status);

/* The name without the kernel's " (deleted)", to be freed. */
char *mapped__path(const struct mmap_record *mmap);

/* A file that was rewritten in place has further facts. The first that a mapping has holds. */
enum fact_scope {
	FOR_MAPPING, /* the one made at that time */
	FOR_PROCESS, /* only in older recordings */
	FOR_FILE,
};

/* The name of a recorded fact that holds the fingerprint of a file, or 0 if it was out of reach. */
#define FACT_NAME_SIZE 96
void mapped__fact_name(const struct mmap_record *mmap, enum fact_scope scope, u64 time, char *name);

#endif /* FAULTLINE_BINARY_MAPPED_H */
