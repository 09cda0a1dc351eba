// SPDX-License-Identifier: GPL-2.0-only
#include "host/workload.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/timerfd.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/file.h"
#include "host/proc_task.h"
#include "host/program.h"

/* How often we look whether attached tasks are still there. */
#define TASK_CHECK_NS (10 * NSEC_PER_MSEC)

/* One request to stop can arrive twice: timeout(1) signals us and then our process group. */
#define SAME_REQUEST_NS NSEC_PER_SEC

/* A write that fails must come back as an error, so that the command is not left behind. */
static const struct {
	int signal;
	sighandler_t handler;
} dispositions[] = { { SIGCHLD, SIG_DFL }, { SIGPIPE, SIG_IGN }, { SIGXFSZ, SIG_IGN } };

/* What the command tells us: when it is held, just before its exec, and if that fails. */
struct report {
	u64 faults;
	s64 exec_errno;
};

struct run {
	const struct target *target;
	char *program;
	s32 pid;
	int gate; /* our end of the socket that holds the command; -1 once it is let go */
	int signals, timer, ready;
	sigset_t old_mask;
	struct sigaction old_actions[ARRAY_SIZE(dispositions)];

	pthread_mutex_t lock; /* for all that follows */
	u64 start_ns, end_ns;
	bool over, reaped, terminated;
	int wait_status;
	struct run_result result;
};

static void take_signals(struct run *run, sigset_t *taken)
{
	struct sigaction hangup;

	sigemptyset(taken);
	sigaddset(taken, SIGINT);
	sigaddset(taken, SIGTERM);
	sigaddset(taken, SIGCHLD);
	/* Under nohup, a hangup is to mean nothing. */
	if (sigaction(SIGHUP, NULL, &hangup) || hangup.sa_handler != SIG_IGN)
		sigaddset(taken, SIGHUP);
	pthread_sigmask(SIG_BLOCK, taken, &run->old_mask);
	for (size_t i = 0; i < ARRAY_SIZE(dispositions); i++) {
		const struct sigaction action = { .sa_handler = dispositions[i].handler };

		sigaction(dispositions[i].signal, &action, &run->old_actions[i]);
	}
}

static void restore_signals(const struct run *run)
{
	for (size_t i = 0; i < ARRAY_SIZE(dispositions); i++)
		sigaction(dispositions[i].signal, &run->old_actions[i], NULL);
	pthread_sigmask(SIG_SETMASK, &run->old_mask, NULL);
}

static int watch(const struct run *run, int fd)
{
	struct epoll_event event = { .events = EPOLLIN };

	return fd < 0 ? -1 : epoll_ctl(run->ready, EPOLL_CTL_ADD, fd, &event);
}

static int open_descriptors(struct run *run, const sigset_t *taken)
{
	const struct itimerspec period = { { 0, TASK_CHECK_NS }, { 0, TASK_CHECK_NS } };

	run->ready = epoll_create1(EPOLL_CLOEXEC);
	if (run->ready < 0)
		return -1;
	run->signals = signalfd(-1, taken, SFD_CLOEXEC | SFD_NONBLOCK);
	if (watch(run, run->signals))
		return -1;
	if (!target__is_attached(run->target))
		return 0;
	run->timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
	return watch(run, run->timer) ?: timerfd_settime(run->timer, 0, &period, NULL);
}

static void send_report(int gate, int exec_errno)
{
	struct report report = { .exec_errno = exec_errno };
	struct rusage usage;

	if (!getrusage(RUSAGE_SELF, &usage))
		report.faults = usage.ru_minflt + usage.ru_majflt;
	send(gate, &report, sizeof(report), MSG_NOSIGNAL);
}

static bool receive_report(int gate, struct report *report)
{
	return TEMP_FAILURE_RETRY(recv(gate, report, sizeof(*report), 0)) == sizeof(*report);
}

/* In the child. However we end, the gate closes, and then so does a command that is still held. */
static void exec_when_told(const struct run *run, int gate, bool stdout_to_stderr)
{
	char go;

	if (stdout_to_stderr)
		dup2(STDERR_FILENO, STDOUT_FILENO);
	send_report(gate, 0);
	if (TEMP_FAILURE_RETRY(recv(gate, &go, 1, 0)) != 1)
		return;
	restore_signals(run);
	send_report(gate, 0);
	execvp(run->program, run->target->command);
	send_report(gate, errno);
}

static int fork_command(struct run *run, bool stdout_to_stderr, struct error *err)
{
	struct report held;
	int ends[2], number;

	run->program = program__find(run->target->command[0], err);
	if (!run->program)
		return -1;
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends))
		return error__system(err, errno, "cannot prepare to run '%s'", run->program);
	run->gate = ends[0];
	run->pid = fork();
	if (!run->pid) {
		close(run->gate);
		exec_when_told(run, ends[1], stdout_to_stderr);
		_exit(STATUS_ERROR);
	}
	number = errno;
	close(ends[1]);
	if (run->pid < 0)
		return error__system(err, number, "cannot make a process for '%s'", run->program);
	receive_report(run->gate, &held);
	return 0;
}

struct run *run__new(const struct target *target, bool stdout_to_stderr, struct error *err)
{
	struct run *run = xmalloc(sizeof(*run));
	sigset_t taken;

	*run = (struct run){ .target = target, .pid = -1, .gate = -1, .signals = -1, .timer = -1 };
	pthread_mutex_init(&run->lock, NULL);
	take_signals(run, &taken);
	if (open_descriptors(run, &taken))
		error__system(err, errno, "cannot wait for signals");
	else if (!target->command || !fork_command(run, stdout_to_stderr, err))
		return run;
	run__delete(run);
	return NULL;
}

s32 run__pid(const struct run *run)
{
	return run->pid;
}

int run__fd(const struct run *run)
{
	return run->ready;
}

int run__start(struct run *run, struct error *err)
{
	int gate __autoclose = run->gate;
	struct report report, last = {};

	pthread_mutex_lock(&run->lock);
	run->start_ns = clock__now(CLOCK_MONOTONIC);
	pthread_mutex_unlock(&run->lock);
	if (gate < 0)
		return 0;
	run->gate = -1;
	send(gate, "", 1, MSG_NOSIGNAL);
	while (receive_report(gate, &report))
		last = report;
	run->result.faults_before_exec = last.faults;
	return last.exec_errno ? program__explain(run->program, last.exec_errno, err) : 0;
}

/* True if any of the signals that have come asks us to stop. */
static bool read_signals(const struct run *run)
{
	struct signalfd_siginfo signal;
	bool stop = false;

	while (read(run->signals, &signal, sizeof(signal)) == sizeof(signal))
		stop |= signal.ssi_signo != SIGCHLD;
	return stop;
}

static bool reap(struct run *run)
{
	if (run->pid > 0 && !run->reaped) {
		s32 pid = wait4(run->pid, &run->wait_status, WNOHANG, &run->result.usage);

		run->reaped = pid != 0;
		run->result.has_usage = pid > 0;
	}
	return run->reaped;
}

static bool tasks_have_gone(const struct run *run)
{
	u64 ticks;

	if (run->timer < 0 || read(run->timer, &ticks, sizeof(ticks)) < 0)
		return false;
	vec__for_each(&run->target->processes, pid) {
		if (proc_task__process_is_alive(*pid))
			return false;
	}
	vec__for_each(&run->target->threads, tid) {
		if (proc_task__is_alive(*tid))
			return false;
	}
	return true;
}

static void mark_over(struct run *run)
{
	if (!run->over)
		run->end_ns = clock__now(CLOCK_MONOTONIC);
	run->over = true;
}

bool run__is_over(struct run *run)
{
	bool over;

	pthread_mutex_lock(&run->lock);
	run->result.interrupted |= read_signals(run);
	if (reap(run) || run->result.interrupted || tasks_have_gone(run))
		mark_over(run);
	over = run->over;
	pthread_mutex_unlock(&run->lock);
	return over;
}

/* A command may take its time over SIGTERM, until the user asks again. */
static void end_command(struct run *run)
{
	u64 asked_ns = clock__now(CLOCK_MONOTONIC);
	struct pollfd signals = { .fd = run->signals, .events = POLLIN };

	if (run->pid <= 0 || reap(run))
		return;
	run->terminated = true;
	kill(run->pid, run->gate >= 0 ? SIGKILL : SIGTERM);
	kill(run->pid, SIGCONT);
	while (!reap(run)) {
		/* With a time limit, since another thread may take the SIGCHLD. */
		poll(&signals, 1, TASK_CHECK_NS / NSEC_PER_MSEC);
		if (read_signals(run) && clock__now(CLOCK_MONOTONIC) - asked_ns > SAME_REQUEST_NS)
			kill(run->pid, SIGKILL);
	}
}

static int exit_status(const struct run *run)
{
	int signal = WIFSIGNALED(run->wait_status) ? WTERMSIG(run->wait_status) : 0;

	/* Ctrl-C reaches the command too, and it is chance which of us sees it first. */
	if (run->terminated || (run->result.interrupted &&
				(signal == SIGINT || signal == SIGTERM || signal == SIGHUP)))
		return 0;
	return signal ? 128 + signal : WEXITSTATUS(run->wait_status);
}

void run__finish(struct run *run, struct run_result *result)
{
	pthread_mutex_lock(&run->lock);
	run->result.interrupted |= read_signals(run);
	mark_over(run);
	end_command(run);
	*result = run->result;
	result->status = exit_status(run);
	if (run->start_ns && run->end_ns > run->start_ns)
		result->elapsed_ns = run->end_ns - run->start_ns;
	pthread_mutex_unlock(&run->lock);
}

void run__delete(struct run *run)
{
	if (!run)
		return;
	end_command(run);
	read_signals(run);
	restore_signals(run);
	file__close(&run->gate);
	file__close(&run->signals);
	file__close(&run->timer);
	file__close(&run->ready);
	pthread_mutex_destroy(&run->lock);
	free(run->program);
	free(run);
}
