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

struct workload {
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
	int stop_signal, wait_status;
	struct workload_result result;
};

static void take_signals(struct workload *workload, sigset_t *taken)
{
	struct sigaction hangup;

	sigemptyset(taken);
	sigaddset(taken, SIGINT);
	sigaddset(taken, SIGTERM);
	sigaddset(taken, SIGCHLD);
	/* Under nohup, a hangup is to mean nothing. */
	if (sigaction(SIGHUP, NULL, &hangup) || hangup.sa_handler != SIG_IGN)
		sigaddset(taken, SIGHUP);
	pthread_sigmask(SIG_BLOCK, taken, &workload->old_mask);
	for (size_t i = 0; i < ARRAY_SIZE(dispositions); i++) {
		const struct sigaction action = { .sa_handler = dispositions[i].handler };

		sigaction(dispositions[i].signal, &action, &workload->old_actions[i]);
	}
}

static void restore_signals(const struct workload *workload)
{
	for (size_t i = 0; i < ARRAY_SIZE(dispositions); i++)
		sigaction(dispositions[i].signal, &workload->old_actions[i], NULL);
	pthread_sigmask(SIG_SETMASK, &workload->old_mask, NULL);
}

static int watch(const struct workload *workload, int fd)
{
	struct epoll_event event = { .events = EPOLLIN };

	return fd < 0 ? -1 : epoll_ctl(workload->ready, EPOLL_CTL_ADD, fd, &event);
}

static int open_descriptors(struct workload *workload, const sigset_t *taken)
{
	const struct itimerspec period = { { 0, TASK_CHECK_NS }, { 0, TASK_CHECK_NS } };

	workload->ready = epoll_create1(EPOLL_CLOEXEC);
	if (workload->ready < 0)
		return -1;
	workload->signals = signalfd(-1, taken, SFD_CLOEXEC | SFD_NONBLOCK);
	if (watch(workload, workload->signals))
		return -1;
	if (!target__is_attached(workload->target))
		return 0;
	workload->timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
	return watch(workload, workload->timer) ?:
						  timerfd_settime(workload->timer, 0, &period, NULL);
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
static void exec_when_told(const struct workload *workload, int gate, bool stdout_to_stderr)
{
	char go;

	if (stdout_to_stderr)
		dup2(STDERR_FILENO, STDOUT_FILENO);
	send_report(gate, 0);
	if (TEMP_FAILURE_RETRY(recv(gate, &go, 1, 0)) != 1)
		return;
	restore_signals(workload);
	send_report(gate, 0);
	execvp(workload->program, workload->target->command);
	send_report(gate, errno);
}

static int fork_command(struct workload *workload, bool stdout_to_stderr, struct error *err)
{
	struct report held;
	int ends[2], number;

	workload->program = program__find(workload->target->command[0], err);
	if (!workload->program)
		return -1;
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends))
		return error__system(err, errno, "cannot prepare to run '%s'", workload->program);
	workload->gate = ends[0];
	workload->pid = fork();
	if (!workload->pid) {
		close(workload->gate);
		exec_when_told(workload, ends[1], stdout_to_stderr);
		_exit(STATUS_ERROR);
	}
	number = errno;
	close(ends[1]);
	if (workload->pid < 0)
		return error__system(err, number, "cannot make a process for '%s'",
				     workload->program);
	receive_report(workload->gate, &held);
	return 0;
}

struct workload *workload__new(const struct target *target, bool stdout_to_stderr,
			       struct error *err)
{
	struct workload *workload = xmalloc(sizeof(*workload));
	sigset_t taken;

	*workload = (struct workload){
		.target = target, .pid = -1, .gate = -1, .signals = -1, .timer = -1
	};
	pthread_mutex_init(&workload->lock, NULL);
	take_signals(workload, &taken);
	if (open_descriptors(workload, &taken))
		error__system(err, errno, "cannot wait for signals");
	else if (!target->command || !fork_command(workload, stdout_to_stderr, err))
		return workload;
	workload__delete(workload);
	return NULL;
}

s32 workload__pid(const struct workload *workload)
{
	return workload->pid;
}

int workload__fd(const struct workload *workload)
{
	return workload->ready;
}

int workload__start(struct workload *workload, struct error *err)
{
	int gate __autoclose = workload->gate;
	struct report report, last = {};

	pthread_mutex_lock(&workload->lock);
	workload->start_ns = clock__now(CLOCK_MONOTONIC);
	pthread_mutex_unlock(&workload->lock);
	if (gate < 0)
		return 0;
	workload->gate = -1;
	send(gate, "", 1, MSG_NOSIGNAL);
	while (receive_report(gate, &report))
		last = report;
	workload->result.faults_before_exec = last.faults;
	return last.exec_errno ? program__explain(workload->program, last.exec_errno, err) : 0;
}

/* Returns a signal that has come and that asks us to stop, or 0. */
static int read_signals(const struct workload *workload)
{
	struct signalfd_siginfo signal;
	int stop = 0;

	while (read(workload->signals, &signal, sizeof(signal)) == sizeof(signal))
		stop = stop ?: signal.ssi_signo == SIGCHLD ? 0 : (int)signal.ssi_signo;
	return stop;
}

static void note_interruption(struct workload *workload)
{
	int signal = read_signals(workload);

	workload->stop_signal = workload->stop_signal ?: signal;
	workload->result.interrupted = workload->stop_signal;
}

static bool reap(struct workload *workload)
{
	if (workload->pid > 0 && !workload->reaped) {
		s32 pid = wait4(workload->pid, &workload->wait_status, WNOHANG,
				&workload->result.usage);

		workload->reaped = pid != 0;
		workload->result.has_usage = pid > 0;
	}
	return workload->reaped;
}

static bool tasks_have_gone(const struct workload *workload)
{
	u64 ticks;

	if (workload->timer < 0 || read(workload->timer, &ticks, sizeof(ticks)) < 0)
		return false;
	vec__for_each(&workload->target->processes, pid) {
		if (proc_task__process_is_alive(*pid))
			return false;
	}
	vec__for_each(&workload->target->threads, tid) {
		if (proc_task__is_alive(*tid))
			return false;
	}
	return true;
}

static void mark_over(struct workload *workload)
{
	if (!workload->over)
		workload->end_ns = clock__now(CLOCK_MONOTONIC);
	workload->over = true;
}

bool workload__is_over(struct workload *workload)
{
	bool over;

	pthread_mutex_lock(&workload->lock);
	note_interruption(workload);
	if (reap(workload) || workload->result.interrupted || tasks_have_gone(workload))
		mark_over(workload);
	over = workload->over;
	pthread_mutex_unlock(&workload->lock);
	return over;
}

/* A command may take its time over SIGTERM, until the user asks again. */
static void end_command(struct workload *workload)
{
	u64 asked_ns = clock__now(CLOCK_MONOTONIC);
	struct pollfd signals = { .fd = workload->signals, .events = POLLIN };

	if (workload->pid <= 0 || reap(workload))
		return;
	workload->terminated = true;
	kill(workload->pid, workload->gate >= 0 ? SIGKILL : SIGTERM);
	kill(workload->pid, SIGCONT);
	while (!reap(workload)) {
		/* With a time limit, since another thread may take the SIGCHLD. */
		poll(&signals, 1, TASK_CHECK_NS / NSEC_PER_MSEC);
		if (read_signals(workload) &&
		    clock__now(CLOCK_MONOTONIC) - asked_ns > SAME_REQUEST_NS)
			kill(workload->pid, SIGKILL);
	}
}

static int exit_status(const struct workload *workload)
{
	int signal = WIFSIGNALED(workload->wait_status) ? WTERMSIG(workload->wait_status) : 0;
	/* Ctrl-C reaches the command too, and it is chance which of us sees it first. */
	bool was_stopped = workload->terminated ||
			   (workload->stop_signal &&
			    (signal == SIGINT || signal == SIGTERM || signal == SIGHUP));

	/* A command beside -p or -a only sets the time, so it is no failure to end it early. */
	if (was_stopped && (!workload->stop_signal || !target__is_command(workload->target)))
		return 0;
	if (!signal)
		return WEXITSTATUS(workload->wait_status);
	return 128 + (was_stopped ? workload->stop_signal : signal);
}

void workload__finish(struct workload *workload, struct workload_result *result)
{
	pthread_mutex_lock(&workload->lock);
	note_interruption(workload);
	mark_over(workload);
	end_command(workload);
	*result = workload->result;
	result->status = exit_status(workload);
	if (workload->start_ns && workload->end_ns > workload->start_ns)
		result->elapsed_ns = workload->end_ns - workload->start_ns;
	pthread_mutex_unlock(&workload->lock);
}

void workload__delete(struct workload *workload)
{
	if (!workload)
		return;
	end_command(workload);
	read_signals(workload);
	restore_signals(workload);
	file__close(&workload->gate);
	file__close(&workload->signals);
	file__close(&workload->timer);
	file__close(&workload->ready);
	pthread_mutex_destroy(&workload->lock);
	free(workload->program);
	free(workload);
}
