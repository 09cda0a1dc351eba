// SPDX-License-Identifier: GPL-2.0-only
/* This sorts and prints some numbers, so that the C library takes every kind of branch. */
#include <stdio.h>
#include <stdlib.h>

static int compare(const void *left, const void *right)
{
	return *(const int *)left - *(const int *)right;
}

int main(int count, char **arguments)
{
	size_t size = strtoul(arguments[count - 1], NULL, 10);
	int *numbers = calloc(size, sizeof(*numbers));

	for (size_t i = 0; i < size; i++)
		numbers[i] = (int)(i * 7919 % 1009);
	qsort(numbers, size, sizeof(*numbers), compare);
	for (size_t i = 0; i < size; i += 4)
		printf("%5d %x\n", numbers[i], numbers[i]);
	free(numbers);
	return 0;
}
