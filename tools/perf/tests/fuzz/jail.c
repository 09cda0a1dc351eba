// SPDX-License-Identifier: GPL-2.0-only
/* Inputs name files. The kernel keeps them to the folder, whatever the code under test does. */
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/landlock.h>
#include <linux/seccomp.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include "base/file.h"
#include "tests/fuzz/fuzz.h"

/* All that Landlock's first version knows. */
#define EVERY_ACCESS (2 * LANDLOCK_ACCESS_FS_MAKE_SYM - 1)
#define READING (LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_READ_DIR)
#define WRITING                                                        \
	(LANDLOCK_ACCESS_FS_WRITE_FILE | LANDLOCK_ACCESS_FS_MAKE_REG | \
	 LANDLOCK_ACCESS_FS_REMOVE_FILE)

/* The descriptor stays open, since a rule lasts only as long as /proc keeps the inode. */
static void allow(int rules, const char *path, u64 access)
{
	struct landlock_path_beneath_attr rule = { access, open(path, O_PATH | O_CLOEXEC) };

	fuzz__require(!syscall(SYS_landlock_add_rule, rules, LANDLOCK_RULE_PATH_BENEATH, &rule, 0));
}

static void confine_files(void)
{
	struct landlock_ruleset_attr handled = { .handled_access_fs = EVERY_ACCESS };
	int rules __autoclose = syscall(SYS_landlock_create_ruleset, &handled, sizeof(handled), 0);

	if (rules < 0) {
		perror("Fuzzing needs Landlock (Linux 5.13 or later), to keep inputs from your files");
		exit(STATUS_ERROR);
	}
	allow(rules, ".", READING | WRITING);
	allow(rules, "/dev/null", LANDLOCK_ACCESS_FS_WRITE_FILE);
	/* The sanitizers read these. */
	allow(rules, "/proc/self/task", READING);
	allow(rules, "/proc/self/maps", LANDLOCK_ACCESS_FS_READ_FILE);
	fuzz__require(!syscall(SYS_landlock_restrict_self, rules, 0));
}

/* Without socketpair() no printer starts either. It is there to crash, which is no finding. */
static void forbid_sockets(void)
{
	struct sock_filter filter[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_socket, 2, 0),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_socketpair, 1, 0),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
	};

	fuzz__require(!prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER,
			     &(struct sock_fprog){ ARRAY_SIZE(filter), filter }));
}

void fuzz__enter_jail(void)
{
	fuzz__require(!prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
	confine_files();
	forbid_sockets();
	fuzz__require(open("..", O_RDONLY | O_CLOEXEC) < 0 && socket(AF_UNIX, SOCK_STREAM, 0) < 0);
}
