// SPDX-License-Identifier: GPL-2.0-only
/* Calls outer() in a library, unloads that, waits for a line, and does it again. */
#include <dlfcn.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	for (int round = 0; round < 2; round++) {
		void *library = argc > 1 ? dlopen(argv[1], RTLD_NOW) : NULL;
		char line;

		if (!library)
			return 1;
		((void (*)(void))dlsym(library, "outer"))();
		dlclose(library);
		if (!round && (write(1, "\n", 1) != 1 || read(0, &line, 1) != 1))
			return 1;
	}
	return 0;
}
