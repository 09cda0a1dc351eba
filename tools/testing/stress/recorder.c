// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <inttypes.h>
#include <linux/capability.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include "recorder.h"
#include "support.h"

#define RECORDING "/tmp/stress.data"
#define EVENT "exceptions:page_fault_exit"

/* The command only sets how long to record: it echoes once it runs, and ends with its input. */
static void exec_recorder(pid_t root, int input, int output)
{
	char pid[16];

	snprintf(pid, sizeof(pid), "%d", root);
	/* With the priority that it asks for, it would take most of so slow a machine. */
	must(prctl(PR_CAPBSET_DROP, CAP_SYS_NICE));
	must(setpriority(PRIO_PROCESS, 0, 10));
	must(dup2(input, STDIN_FILENO));
	must(dup2(output, STDOUT_FILENO));
	must(execlp("faultline", "faultline", "record", "-q", "-o", RECORDING, "--contexts", "-d",
		    "-e", EVENT, "-e", "cpu-clock/period=100000000/", "-p", pid, "--", "cat",
		    NULL));
}

struct recorder recorder__start(pid_t root)
{
	int input[2], output[2];
	char byte = 0;
	pid_t pid;

	must(pipe2(input, O_CLOEXEC));
	must(pipe2(output, O_CLOEXEC));
	must(write(input[1], &byte, 1));
	pid = fork_anew();
	if (!pid)
		exec_recorder(root, input[0], output[1]);
	close(input[0]);
	close(output[1]);
	if (read(output[0], &byte, 1) != 1)
		fail("faultline record did not start");
	close(output[0]);
	return (struct recorder){ .pid = pid, .input = input[1] };
}

void recorder__stop(const struct recorder *recorder)
{
	close(recorder->input);
	check_eq(status_of(recorder->pid), 0);
}

void check_recording(struct board *board, uint64_t exits)
{
	FILE *report = popen("exec faultline report --stats -i " RECORDING, "r");
	uint64_t kept = 0, lost = 0;
	bool ours = false;
	char line[256];

	check(report);
	while (fgets(line, sizeof(line), report)) {
		if (strstr(line, " stats:"))
			ours = !strncmp(line, EVENT, strlen(EVENT));
		else if (ours && sscanf(line, " SAMPLE events: %" SCNu64, &kept) != 1)
			sscanf(line, " LOST_SAMPLES events: %" SCNu64, &lost);
	}
	check_eq(pclose(report), 0);
	if (kept + lost != exits)
		fail("the recording kept %" PRIu64 " faults and lost %" PRIu64 ", of %" PRIu64,
		     kept, lost, exits);
	must(unlink(RECORDING));
	board__add(board, RECORDED_EXITS, kept);
}
