// SPDX-License-Identifier: GPL-2.0-only
#include "watch/server.h"

#include <errno.h>
#include <netdb.h>
#include <pthread.h>
#include <sys/socket.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/library.h"
#include "base/text.h"

#if HAVE_HTTP

#include <microhttpd.h>

#define MOST_CONNECTIONS 32U
#define CONNECTION_MEMORY ((size_t)16 * KIB)

/* A client has this long to send its request, and as long again to take the answer. */
#define PATIENCE (10 * NSEC_PER_SEC)

/* The default is that of Go's profiles. */
#define DEFAULT_SECONDS "30"
#define MOST_SECONDS 300

/* clang-format off */
#define HTTP_SYMBOLS(X) \
	X(MHD_add_response_header) X(MHD_create_response_from_buffer) X(MHD_destroy_response) \
	X(MHD_get_connection_info) X(MHD_lookup_connection_value) X(MHD_queue_response) \
	X(MHD_start_daemon) X(MHD_stop_daemon)
/* clang-format on */

struct server {
	struct {
		HTTP_SYMBOLS(LIBRARY_POINTER)
	} lib;
	int fd;
	char *address;
	struct MHD_Daemon *daemon;
	struct metrics *metrics;
	struct profiles *profiles;

	pthread_mutex_t lock;
	struct table deadlines; /* by socket */
};

static int resolve(const char *typed, struct addrinfo **found, struct error *err)
{
	const struct addrinfo hints = { .ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV };
	char *host __autofree = text__trimmed(typed), *colon = strrchr(host, ':');
	const char *port = colon ? colon + 1 : host, *name = host;
	u64 number;
	int failure;

	if (colon)
		*colon = '\0';
	if (*host == '[' && text__ends_with(host, "]")) {
		host[strlen(host) - 1] = '\0';
		name++;
	}
	if (text__parse_u64(port, &number, err) || number > 65535)
		return error__usage(err, "--listen: '%s' is not PORT or ADDRESS:PORT.", typed);
	failure = getaddrinfo(colon && *name ? name : "127.0.0.1", port, &hints, found);
	return failure ? error__usage(err, "--listen: %s: %s.", typed, gai_strerror(failure)) : 0;
}

static int bind_socket(struct server *server, const char *typed, struct error *err)
{
	char host[NI_MAXHOST] = "", port[NI_MAXSERV] = "";
	struct addrinfo *found = NULL;
	int failed;

	if (resolve(typed, &found, err) || !found)
		return -1;
	server->fd = socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	failed = server->fd < 0 ||
		 setsockopt(server->fd, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int)) ||
		 bind(server->fd, found->ai_addr, found->ai_addrlen) ||
		 listen(server->fd, MOST_CONNECTIONS) ||
		 getsockname(server->fd, found->ai_addr, &found->ai_addrlen);
	if (failed)
		error__system(err, errno, "cannot listen on %s", typed);
	getnameinfo(found->ai_addr, found->ai_addrlen, host, sizeof(host), port, sizeof(port),
		    NI_NUMERICHOST | NI_NUMERICSERV);
	server->address = strchr(host, ':') ? xasprintf("[%s]:%s", host, port) :
					      xasprintf("%s:%s", host, port);
	freeaddrinfo(found);
	return failed ? -1 : 0;
}

struct server *server__new(const char *address, struct error *err)
{
	struct server *server = xcalloc(1, sizeof(*server));

	server->fd = -1;
	pthread_mutex_init(&server->lock, NULL);
	table__init(&server->deadlines, sizeof(u64), sizeof(u64));
	if (!library__load(LIBRARY_HTTP, LIBRARY_NAMES(HTTP_SYMBOLS), &server->lib, err) &&
	    !bind_socket(server, address, err))
		return server;
	server__delete(server);
	return NULL;
}

void server__delete(struct server *server)
{
	if (!server)
		return;
	if (server->daemon)
		server->lib.MHD_stop_daemon(server->daemon);
	else
		file__close(&server->fd);
	table__exit(&server->deadlines);
	pthread_mutex_destroy(&server->lock);
	free(server->address);
	free(server);
}

/* A deadline of 0 means that the connection is closed. */
static void set_deadline(struct server *server, struct MHD_Connection *connection, u64 deadline)
{
	u64 fd = server->lib.MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)
			 ->connect_fd;

	pthread_mutex_lock(&server->lock);
	if (deadline)
		*(u64 *)table__get(&server->deadlines, &fd, NULL) = deadline;
	else
		table__remove(&server->deadlines, &fd);
	pthread_mutex_unlock(&server->lock);
}

static void note_connection(void *server, struct MHD_Connection *connection,
			    void **context __maybe_unused, enum MHD_ConnectionNotificationCode code)
{
	set_deadline(
		server, connection,
		code == MHD_CONNECTION_NOTIFY_STARTED ? clock__now(CLOCK_MONOTONIC) + PATIENCE : 0);
}

/* The library's own timeout starts anew with each byte, which a slow client could keep sending. */
void server__enforce_deadlines(struct server *server)
{
	u64 now = clock__now(CLOCK_MONOTONIC), *deadline;

	pthread_mutex_lock(&server->lock);
	table__for_each(&server->deadlines, deadline) {
		if (*deadline < now)
			shutdown((int)*(const u64 *)table__key(&server->deadlines, deadline),
				 SHUT_RDWR);
	}
	pthread_mutex_unlock(&server->lock);
}

static enum MHD_Result answer(struct server *server, struct MHD_Connection *connection,
			      unsigned int status, const char *type, const char *bytes, size_t size)
{
	struct MHD_Response *response = server->lib.MHD_create_response_from_buffer(
		size, (void *)bytes, MHD_RESPMEM_MUST_COPY);
	enum MHD_Result result;

	if (!response)
		return MHD_NO;
	set_deadline(server, connection, clock__now(CLOCK_MONOTONIC) + PATIENCE);
	server->lib.MHD_add_response_header(response, "Content-Type", type);
	server->lib.MHD_add_response_header(response, "X-Content-Type-Options", "nosniff");
	server->lib.MHD_add_response_header(response, "Connection", "close");
	result = server->lib.MHD_queue_response(connection, status, response);
	server->lib.MHD_destroy_response(response);
	return result;
}

static enum MHD_Result refuse(struct server *server, struct MHD_Connection *connection,
			      unsigned int status, const char *text)
{
	return answer(server, connection, status, "text/plain; charset=utf-8", text, strlen(text));
}

static enum MHD_Result serve_metrics(struct server *server, struct MHD_Connection *connection)
{
	struct out text __cleanup(out__exit) = OUT_MEMORY;

	metrics__print(server->metrics, &text);
	return answer(server, connection, MHD_HTTP_OK, "text/plain; version=0.0.4; charset=utf-8",
		      text.bytes, text.size);
}

static enum MHD_Result serve_profile(struct server *server, struct MHD_Connection *connection)
{
	const char *typed = server->lib.MHD_lookup_connection_value(
		connection, MHD_GET_ARGUMENT_KIND, "seconds");
	char *profile __autofree = NULL;
	struct error ignored;
	size_t size;
	u64 seconds;

	if (text__parse_u64(typed ?: DEFAULT_SECONDS, &seconds, &ignored) || !seconds ||
	    seconds > MOST_SECONDS)
		return refuse(server, connection, MHD_HTTP_BAD_REQUEST,
			      "seconds must be a whole number from 1 to 300.\n");
	set_deadline(server, connection, U64_MAX);
	switch (profiles__request(server->profiles, seconds * NSEC_PER_SEC, &profile, &size)) {
	case PROFILE_MADE:
		return answer(server, connection, MHD_HTTP_OK, "application/octet-stream", profile,
			      size);
	case PROFILE_TOO_MANY:
		return refuse(server, connection, MHD_HTTP_TOO_MANY_REQUESTS,
			      "Two profiles are being taken already.\n");
	default:
		return refuse(server, connection, MHD_HTTP_SERVICE_UNAVAILABLE,
			      "The profile could not be made.\n");
	}
}

/* Each request is answered as soon as its header has come, so no body is ever read. */
static enum MHD_Result serve(void *server, struct MHD_Connection *connection, const char *url,
			     const char *method, const char *version __maybe_unused,
			     const char *body __maybe_unused, size_t *body_size __maybe_unused,
			     void **context __maybe_unused)
{
	if (strcmp(method, "GET") != 0 && strcmp(method, "HEAD") != 0)
		return refuse(server, connection, MHD_HTTP_METHOD_NOT_ALLOWED,
			      "Only GET is served.\n");
	if (!strcmp(url, "/metrics"))
		return serve_metrics(server, connection);
	if (!strcmp(url, "/debug/pprof/faults"))
		return serve_profile(server, connection);
	return refuse(server, connection, MHD_HTTP_NOT_FOUND,
		      "There are only /metrics and /debug/pprof/faults.\n");
}

int server__start(struct server *server, struct metrics *metrics, struct profiles *profiles,
		  struct error *err)
{
	server->metrics = metrics;
	server->profiles = profiles;
	server->daemon = server->lib.MHD_start_daemon(
		MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_THREAD_PER_CONNECTION | MHD_USE_ITC, 0, NULL,
		NULL, serve, server, MHD_OPTION_LISTEN_SOCKET, server->fd,
		MHD_OPTION_CONNECTION_LIMIT, MOST_CONNECTIONS, MHD_OPTION_CONNECTION_MEMORY_LIMIT,
		CONNECTION_MEMORY, MHD_OPTION_NOTIFY_CONNECTION, note_connection, server,
		MHD_OPTION_END);
	return server->daemon ? 0 :
				error__system(err, errno, "cannot serve on %s", server->address);
}

const char *server__address(const struct server *server)
{
	return server->address;
}

#else

struct server *server__new(const char *address __maybe_unused, struct error *err)
{
	library__load(LIBRARY_HTTP, NULL, NULL, err);
	return NULL;
}

void server__delete(struct server *server __maybe_unused)
{
}

int server__start(struct server *server __maybe_unused, struct metrics *metrics __maybe_unused,
		  struct profiles *profiles __maybe_unused, struct error *err __maybe_unused)
{
	return -1;
}

const char *server__address(const struct server *server __maybe_unused)
{
	return "";
}

void server__enforce_deadlines(struct server *server __maybe_unused)
{
}

#endif
