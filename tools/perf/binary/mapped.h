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

/* Equal for two mappings of one file, unless that was rewritten in place between them. */
struct mapped_key {
	const char *name; /* interned */
	u64 device, inode, generation;
	u64 fingerprint; /* 0 if the record has no build ID */
};

struct mapped_key mapped__key(const struct mmap_record *mmap, const char *interned_name);

/* Changes when the file at @mmap's path is rewritten in place. 0 if another file is there. */
u64 mapped__stamp(const struct mmap_record *mmap);

/* True if @fd has the inode that @mmap names, or if that names none. */
bool mapped__is_inode(const struct mmap_record *mmap, int fd);

/* Opens the file, wherever it now is. -1 if it is out of reach. */
int mapped__open(const struct mmap_record *mmap);

/* True for a file of the system's packages. Those are replaced, and never rewritten in place. */
bool mapped__is_packaged(const char *path, const struct stat *status);

/* The name without the kernel's " (deleted)", to be freed. */
char *mapped__path(const struct mmap_record *mmap);

/*
 * The name of the recorded fact that holds the fingerprint of a mapping's file, or 0 if that was
 * out of reach. A file that was rewritten in place has one for each later process as well.
 */
#define FACT_NAME_SIZE 96
void mapped__fact_name(const struct mmap_record *mmap, bool per_process, char *name);

#endif /* FAULTLINE_BINARY_MAPPED_H */
