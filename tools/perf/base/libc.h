/* SPDX-License-Identifier: GPL-2.0-only */
/* What glibc 2.28 or musl lacks. */
#ifndef FAULTLINE_BASE_LIBC_H
#define FAULTLINE_BASE_LIBC_H

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

#ifndef TEMP_FAILURE_RETRY
#define TEMP_FAILURE_RETRY(call)                          \
	({                                                \
		long result__;                            \
		do                                        \
			result__ = (call);                \
		while (result__ == -1 && errno == EINTR); \
		result__;                                 \
	})
#endif

#ifndef MADV_COLD
#define MADV_COLD 20
#define MADV_PAGEOUT 21
#endif

#ifndef MADV_POPULATE_READ
#define MADV_POPULATE_READ 22
#endif

#endif /* FAULTLINE_BASE_LIBC_H */
