/*
 * The build-ID cache, ${XDG_CACHE_HOME:-~/.cache}/faultline/build-id/XX/REST. A file without a
 * build ID is kept under its fingerprint. Readers check what they find there, like any other file.
 */
#ifndef FAULTLINE_BINARY_CACHE_H
#define FAULTLINE_BINARY_CACHE_H

#include "binary/image.h"

/* The paths that follow are to be freed. */

/* "XX/REST": how an ID is spelled in a path. */
char *build_id__path(const struct build_id *id);

/* NULL if there is no home, or if we are root and another user could change what is there. */
char *cache__folder(void);

/* Where the file with @id, or else with @fingerprint, belongs; NULL on the same terms. */
char *cache__entry(const char *folder, const struct build_id *id, u64 fingerprint);

/* `watch` keeps binaries in a folder of this name beside its recordings. */
#define BINARIES_BESIDE "binaries"

/* The name that a file has in that folder. */
char *cache__flat_name(const struct build_id *id, u64 fingerprint);

/* The file called @name ("elf", "debug", "vdso", "kallsyms") in perf's ~/.debug, or NULL. */
char *cache__perf_entry(const struct build_id *id, const char *name);

/* These make @entry appear whole or not at all, and fail with errno. */
int cache__link(const char *entry, int fd);
int cache__copy(const char *entry, int fd);
/* This one is for a file that may grow meanwhile. */
int cache__copy_start(const char *entry, int fd, size_t size);
int cache__write(const char *entry, const void *bytes, size_t size);

#endif /* FAULTLINE_BINARY_CACHE_H */
