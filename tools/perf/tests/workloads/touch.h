/* For programs whose page faults are samples with a known stack. */
#ifndef FAULTLINE_TOUCH_H
#define FAULTLINE_TOUCH_H

#include <stddef.h>
#include <sys/mman.h>

#define PAGE 4096
#define TOUCHES 8

#define FRAME __attribute__((noinline))
#define UNUSED __attribute__((unused))

/* After a call, it keeps that from becoming a jump. */
#define STAY() __asm__ volatile("" ::: "memory")

static inline char *fresh_pages(void)
{
	return (char *)mmap(NULL, TOUCHES * PAGE, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

#define TOUCH(pages)                               \
	for (int page = 0; page < TOUCHES; page++) \
	((volatile char *)(pages))[page * PAGE] = 1

#endif /* FAULTLINE_TOUCH_H */
