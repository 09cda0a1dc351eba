/* The kernel that we run on. */
#ifndef FAULTLINE_BINARY_HOST_H
#define FAULTLINE_BINARY_HOST_H

#include "event/build_id.h"
#include "perfdata/recording.h"

/* The recorded fact that holds host__boot(). */
#define BOOT_FACT "boot"

/* A number that differs from boot to boot; 0 if unknown. */
u64 host__boot(void);

/* Of the kernel for NULL, or else of a loaded module. The size is 0 if it is unknown. */
struct build_id host__build_id(const char *module);

/* Where a module is loaded; 0 if it is not, or if that is hidden. */
u64 host__module_address(const char *module);

/* As far as the recording says: it was made on a machine of this name; on this kernel release. */
bool host__made(const struct recording *recording);
bool host__has_release(const struct recording *recording);

/* The kernel's name for the module at @path, or in "[name]", to be freed. */
char *module_name(const char *path);

#endif /* FAULTLINE_BINARY_HOST_H */
