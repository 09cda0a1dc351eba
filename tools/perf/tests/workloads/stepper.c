// SPDX-License-Identifier: GPL-2.0-only
/*
 * This runs a command one instruction at a time, on x86-64. It writes each instruction's address to
 * ./steps, and the command's last mappings to ./maps.
 */
#include <stddef.h>
#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

static void copy_maps(pid_t child)
{
	FILE *from, *to = fopen("maps", "we");
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/maps", child);
	from = fopen(path, "re");
	for (int byte; (byte = getc(from)) != EOF;)
		putc(byte, to);
	fclose(from);
	fclose(to);
}

int main(int count, char **arguments)
{
	FILE *steps = fopen("steps", "we");
	pid_t child = fork();
	int status;

	if (!child && count > 1) {
		ptrace(PTRACE_TRACEME, 0, NULL, NULL);
		execvp(arguments[1], arguments + 1);
	}
	if (!child)
		_exit(1);
	waitpid(child, &status, 0);
	ptrace(PTRACE_SETOPTIONS, child, NULL, PTRACE_O_TRACEEXIT | PTRACE_O_EXITKILL);
	while (WIFSTOPPED(status) && status >> 16 != PTRACE_EVENT_EXIT) {
		long ip = ptrace(PTRACE_PEEKUSER, child, offsetof(struct user, regs.rip), NULL);

		fwrite(&ip, sizeof(ip), 1, steps);
		ptrace(PTRACE_SINGLESTEP, child, NULL, NULL);
		waitpid(child, &status, 0);
	}
	copy_maps(child);
	ptrace(PTRACE_CONT, child, NULL, NULL);
	waitpid(child, &status, 0);
	return fclose(steps) || status;
}
