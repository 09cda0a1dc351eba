// SPDX-License-Identifier: GPL-2.0-only
/* Calls chain.c, built as a library. */
void outer(void);

int main(void)
{
	outer();
	return 0;
}
