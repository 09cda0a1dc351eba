// SPDX-License-Identifier: GPL-2.0-only
/* churn SECONDS: starts about 40 programs a second, and maps, touches and unmaps 800 buffers. */
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define ALIVE 1000
#define PAGE 4096

int main(int argc, char **argv)
{
	static struct {
		char *start;
		size_t size;
	} alive[ALIVE];
	time_t end = time(NULL) + (argc > 1 ? strtol(argv[1], NULL, 10) : 0);

	while (time(NULL) < end) {
		for (int i = 0; i < 20; i++) {
			long slot = random() % ALIVE;

			if (alive[slot].start)
				munmap(alive[slot].start, alive[slot].size);
			alive[slot].size = (1 + random() % 256) * PAGE;
			alive[slot].start = mmap(NULL, alive[slot].size, PROT_READ | PROT_WRITE,
						 MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
			if (alive[slot].start == MAP_FAILED)
				return 1;
			*alive[slot].start = 1;
		}
		if (!fork())
			_exit(execl("/bin/true", "true", NULL));
		wait(NULL);
		usleep(20000);
	}
	return 0;
}
