// SPDX-License-Identifier: GPL-2.0-only
/* What the exec storm runs. It is static, so that the time goes to exec and not to the loader. */
int main(void)
{
	return 0;
}
