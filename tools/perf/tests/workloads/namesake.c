// SPDX-License-Identifier: GPL-2.0-only
/* Linked with branching.c, it makes the name of one of that file's functions ambiguous. */

void namesake(void);

static void parse_field(void)
{
}

void namesake(void)
{
	parse_field();
}
