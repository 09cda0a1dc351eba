// SPDX-License-Identifier: GPL-2.0-only
/*
 * The parent sends a sample. The child may ask for the names of functions, and then sends the text.
 * The parent trusts nothing that it is sent.
 */
#include "event/printer.h"

#include <errno.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "event/tracing_internal.h"

/* A child's CPU time: this much to begin with, and a little for each sample and each byte of it. */
#define FIRST_CREDIT_US 1000000
#define SAMPLE_CREDIT_US 1000
/* For a child that is stuck without using any. */
#define PATIENCE_SECONDS 60
#define MOST_FAILURES 4
#define LONGEST_MESSAGE MIB

#define WHOLE_SAMPLE U32_MAX

enum message_kind {
	MESSAGE_SAMPLE, /* the number is the tracepoint's ID */
	MESSAGE_FUNCTION, /* the number is an address; in the answer, with a name, the start */
	MESSAGE_TEXT,
};

struct message {
	u32 kind, field;
	u64 number;
	u64 size; /* of the bytes that follow */
};

struct child {
	int socket;
	const struct tracing *recorded;
	struct tracing *trusting; /* has the whole formats */
	struct out raw, name, text;
};

static bool send_message(int socket, struct message message, const void *bytes)
{
	struct out whole __cleanup(out__exit) = OUT_MEMORY;
	ssize_t sent = 0;

	out__bytes(&whole, &message, sizeof(message));
	out__bytes(&whole, bytes, message.size);
	for (size_t done = 0; done < whole.size && sent >= 0; done += sent)
		sent = TEMP_FAILURE_RETRY(
			send(socket, whole.bytes + done, whole.size - done, MSG_NOSIGNAL));
	return sent >= 0;
}

static bool receive(int socket, void *bytes, size_t size)
{
	ssize_t got = 1;

	for (size_t done = 0; done < size && got > 0; done += got)
		got = TEMP_FAILURE_RETRY(recv(socket, (u8 *)bytes + done, size - done, 0));
	return got > 0;
}

static bool receive_message(int socket, struct message *message, struct out *bytes)
{
	bytes->size = 0;
	return receive(socket, message, sizeof(*message)) && message->size <= LONGEST_MESSAGE &&
	       receive(socket, out__extend(bytes, message->size), message->size);
}

static char *child__ask_function(void *context, unsigned long long *address, char **module)
{
	struct message message = { .kind = MESSAGE_FUNCTION, .number = *address };
	struct child *child = context;

	if (!send_message(child->socket, message, NULL) ||
	    !receive_message(child->socket, &message, &child->name))
		_exit(1);
	*address = message.number;
	*module = NULL;
	return message.size ? out__terminate(&child->name) : NULL;
}

/* When the time is used up, SIGVTALRM ends the process. */
static void add_credit(long microseconds)
{
	struct timeval credit = { microseconds / 1000000, microseconds % 1000000 };
	struct itimerval timer = {};

	getitimer(ITIMER_VIRTUAL, &timer);
	timeradd(&timer.it_value, &credit, &timer.it_value);
	setitimer(ITIMER_VIRTUAL, &timer, NULL);
}

static bool child__serve(struct child *child)
{
	const struct tracepoint *recorded, *tracepoint;
	const struct tracepoint_field *field;
	struct message message;
	struct error ignored;
	struct sample sample;

	if (!receive_message(child->socket, &message, &child->raw))
		return false;
	add_credit(SAMPLE_CREDIT_US + message.size);
	recorded = tracing__find(child->recorded, message.number);
	tracepoint = tracing__find(child->trusting, message.number) ?:
			     tracing__add_format(child->trusting, tracepoint__system(recorded),
						 recorded->text, &ignored);
	if (!tracepoint)
		return false;
	sample = (struct sample){ .raw = (const u8 *)child->raw.bytes, .raw_size = message.size };
	field = tracepoint__field_at(tracepoint, message.field);
	child->text.size = 0;
	if (field)
		tracepoint_field__print(field, &sample, &child->text);
	else
		tracepoint__print(tracepoint, &sample, &child->text);
	message = (struct message){ .kind = MESSAGE_TEXT, .size = child->text.size };
	return send_message(child->socket, message, child->text.bytes);
}

/* It keeps no descriptor or signal handler of its parent's, and leaves no core. */
static void detach(int socket)
{
	sigset_t none;

	dup2(socket, STDIN_FILENO);
	file__close_from(STDIN_FILENO + 1);
	prctl(PR_SET_DUMPABLE, 0);
	for (int number = 1; number < NSIG; number++)
		signal(number, SIG_DFL);
	/* What the terminal sends is for the parent, with which the child ends. */
	signal(SIGINT, SIG_IGN);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
}

static __attribute__((noreturn)) void child__run(const struct tracing *recorded, int socket)
{
	struct child child = { STDIN_FILENO, recorded,	 tracing__new(),
			       OUT_MEMORY,   OUT_MEMORY, OUT_MEMORY };
	struct tep_handle *tep = child.trusting->tep;

	detach(socket);
	tep_set_file_bigendian(tep, tep_is_file_bigendian(recorded->tep));
	tep_set_long_size(tep, tep_get_long_size(recorded->tep));
	tracing__set_headers(child.trusting, NULL, NULL, recorded->printk_formats);
	tracing__set_resolver(child.trusting, child__ask_function, &child);
	add_credit(FIRST_CREDIT_US);
	while (child__serve(&child))
		;
	_exit(0);
}

static bool start(struct printer *printer, const struct tracing *tracing)
{
	const struct timeval patience = { .tv_sec = PATIENCE_SECONDS };
	int ends[2];
	pid_t pid;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return false;
	pid = fork();
	if (!pid)
		child__run(tracing, ends[1]);
	close(ends[1]);
	if (pid < 0) {
		close(ends[0]);
		return false;
	}
	setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience));
	setsockopt(ends[0], SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof(patience));
	printer->pid = pid;
	printer->socket = ends[0];
	return true;
}

void printer__stop(struct printer *printer)
{
	if (!printer->pid)
		return;
	close(printer->socket);
	/* Where SIGCHLD is ignored, a child that has ended leaves its ID free for another process. */
	if (!waitpid(printer->pid, NULL, WNOHANG) && !kill(printer->pid, SIGKILL))
		TEMP_FAILURE_RETRY(waitpid(printer->pid, NULL, 0));
	printer->pid = 0;
}

static bool answer_function(int socket, const struct tracing *tracing, struct message message)
{
	char *module, *name = NULL;

	if (tracing->resolve)
		name = tracing->resolve(tracing->resolve_context, &message.number, &module);
	message.size = name ? strlen(name) : 0;
	return send_message(socket, message, name);
}

static bool converse(int socket, const struct tracing *tracing, struct message message,
		     const struct sample *sample, struct out *out)
{
	struct out text __cleanup(out__exit) = OUT_MEMORY;
	bool alive = send_message(socket, message, sample->raw);

	while (alive && receive_message(socket, &message, &text)) {
		if (message.kind == MESSAGE_TEXT) {
			out__text_bytes(out, text.bytes, text.size);
			return true;
		}
		alive = answer_function(socket, tracing, message);
	}
	return false;
}

bool printer__print(struct printer *printer, const struct tracepoint *tracepoint,
		    const struct tracepoint_field *field, const struct sample *sample,
		    struct out *out)
{
	const struct message message = {
		.kind = MESSAGE_SAMPLE,
		.field = field ? field - tracepoint->fields.items : WHOLE_SAMPLE,
		.number = tracepoint__id(tracepoint),
		.size = sample->raw_size,
	};

	if (printer->failures == MOST_FAILURES)
		return false;
	if ((printer->pid || start(printer, tracepoint->tracing)) &&
	    converse(printer->socket, tracepoint->tracing, message, sample, out))
		return true;
	printer__stop(printer);
	printer->failures++;
	return false;
}
