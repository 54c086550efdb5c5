#include "analyzer/view/server.h"

#include "analyzer/model/json_writer.h"
#include "analyzer/report/render.h"
#include "analyzer/result/pictures.h"
#include "analyzer/support/allocate.h"
#include "analyzer/support/escape.h"
#include "analyzer/support/parallel.h"

#include <arpa/inet.h>
#include <errno.h>
#include <math.h>
#include <microhttpd.h>
#include <pwd.h>
#include <signal.h>
#include <sys/random.h>
#include <unistd.h>

enum { MOST_ROWS = 1024, MOST_CELLS = 1 << 18, IDLE_SECONDS = 10, POLL_MILLISECONDS = 500 };

static volatile sig_atomic_t is_ending;

static enum MHD_Result respond(struct MHD_Connection *connection, unsigned status, const char *type,
                               const char *body, size_t size)
{
    struct MHD_Response *response =
        MHD_create_response_from_buffer(size, (void *)body, MHD_RESPMEM_MUST_COPY);
    if (!response)
        return MHD_NO;
    MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, type);
    MHD_add_response_header(response, MHD_HTTP_HEADER_CACHE_CONTROL, "no-store");
    MHD_add_response_header(response, "X-Content-Type-Options", "nosniff");
    MHD_add_response_header(response, "Referrer-Policy", "no-referrer");
    const enum MHD_Result queued = MHD_queue_response(connection, status, response);
    MHD_destroy_response(response);
    return queued;
}

static enum MHD_Result refuse(struct MHD_Connection *connection, unsigned status, const char *reason)
{
    return respond(connection, status, "text/plain; charset=utf-8", reason, strlen(reason));
}

static const char *parameter(struct MHD_Connection *connection, const char *name)
{
    const char *value = MHD_lookup_connection_value(connection, MHD_GET_ARGUMENT_KIND, name);
    return value ? value : "";
}

/* Its time does not tell how much of a guess was right. */
static bool is_secret(const struct server *server, const char *given)
{
    if (strlen(given) != sizeof server->secret - 1)
        return false;
    volatile unsigned char difference = 0;
    for (size_t i = 0; i < sizeof server->secret; i++)
        difference |= (unsigned char)(given[i] ^ server->secret[i]);
    return !difference;
}

/* NaN unless the parameter is a number within the limits. */
static double number(struct MHD_Connection *connection, const char *name, double least, double most)
{
    const char *text = parameter(connection, name);
    char *end;
    const double value = strtod(text, &end);
    return end != text && !*end && value >= least && value <= most ? value : NAN;
}

static bool read_question(const struct replayed *run, struct MHD_Connection *connection,
                          struct question *question)
{
    const struct definitions *definitions = &run->trace.definitions;
    const double last_rank = (double)definitions->ranks.count - 1, longest = seconds_of(&run->trace, 0x1p61);
    const double first = number(connection, "first", 0, last_rank),
                 last = number(connection, "last", first, last_rank);
    const double begin = number(connection, "begin", -longest, longest),
                 end = number(connection, "end", begin, longest);
    if (isnan(last) || isnan(end))
        return false;
    const int64_t origin = (int64_t)run->selection.begin;
    const int64_t from = origin + llround(begin * (double)definitions->ticks_per_second),
                  to = origin + llround(end * (double)definitions->ticks_per_second);
    question->from = from > 0 ? (tick)from : 0;
    question->to = later(to > 0 ? (tick)to : 0, question->from + (question->kind == ASK_PICTURE));
    question->first = definitions->ranks.at[(size_t)first].first_location;
    question->end = definitions->ranks.at[(size_t)last].end_location;
    if (*parameter(connection, "thread")) {
        const double thread = number(connection, "thread", 0, question->end - question->first - 1);
        if (isnan(thread))
            return false;
        question->first += (uint32_t)thread;
        question->end = question->first + 1;
    }
    while (question->pattern < PATTERN_COUNT &&
           strcmp(patterns[question->pattern]->id, parameter(connection, "pattern")) != 0)
        question->pattern++;
    if (question->kind == ASK_CHAIN)
        return true;
    const double rows = number(connection, "rows", 2, MOST_ROWS),
                 columns = number(connection, "columns", 1, MOST_CELLS / rows);
    if (isnan(columns))
        return false;
    question->rows = (uint32_t)rows;
    question->columns = (uint32_t)columns;
    return true;
}

static enum MHD_Result answer(struct server *server, struct MHD_Connection *connection,
                              struct question question)
{
    if (!read_question(&server->viewer->run, connection, &question))
        return refuse(connection, MHD_HTTP_BAD_REQUEST, "This run has no such ranks, thread or time.\n");
    json_t *tree = viewer_ask(server->viewer, question);
    struct text_buffer body;
    text_buffer_open(&body);
    put_json(body.stream, tree);
    json_decref(tree);
    text_buffer_close(&body);
    const enum MHD_Result queued = respond(connection, MHD_HTTP_OK, "application/json", body.text, body.size);
    free(body.text);
    return queued;
}

static enum MHD_Result handle(void *context, struct MHD_Connection *connection, const char *path,
                              const char *method, const char *version, const char *upload,
                              size_t *upload_size, void **state)
{
    (void)version, (void)upload, (void)upload_size, (void)state;
    struct server *server = context;
    if (!is_secret(server, parameter(connection, "token")))
        return refuse(connection, MHD_HTTP_FORBIDDEN,
                      "Open the whole address that 'tarry view' printed, with its token.\n");
    if (strcmp(method, MHD_HTTP_METHOD_GET) != 0)
        return refuse(connection, MHD_HTTP_METHOD_NOT_ALLOWED, "Only GET is served.\n");
    if (strcmp(path, "/") == 0)
        return respond(connection, MHD_HTTP_OK, "text/html; charset=utf-8", server->page, server->page_size);
    if (strcmp(path, "/picture") == 0)
        return answer(server, connection, (struct question){.kind = ASK_PICTURE});
    if (strcmp(path, "/chain") == 0)
        return answer(server, connection, (struct question){.kind = ASK_CHAIN});
    return refuse(connection, MHD_HTTP_NOT_FOUND, "There is no such page.\n");
}

bool server_listen(struct server *server, unsigned port)
{
    unsigned char secret[SECRET_BYTES];
    if (getrandom(secret, sizeof secret, 0) != sizeof secret)
        return fail_later("cannot make a secret for the address: %s", strerror(errno));
    for (size_t i = 0; i < sizeof secret; i++)
        snprintf(server->secret + 2 * i, 3, "%02x", secret[i]);
    struct sockaddr_in address = {
        .sin_family = AF_INET, .sin_port = htons((uint16_t)port), .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    /* Requests are handled in this thread, as they need MPI. */
    server->daemon =
        MHD_start_daemon(MHD_USE_AUTO, (uint16_t)port, NULL, NULL, handle, server, MHD_OPTION_SOCK_ADDR,
                         &address, MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)IDLE_SECONDS, MHD_OPTION_END);
    if (!server->daemon)
        return fail_later("cannot listen on 127.0.0.1:%u: %s; without --port, a free one is taken", port,
                          strerror(errno));
    server->port = MHD_get_daemon_info(server->daemon, MHD_DAEMON_INFO_BIND_PORT)->port;
    return true;
}

static void print_address(const struct server *server)
{
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    const struct passwd *user = getpwuid(geteuid());
    printf("http://127.0.0.1:%u/?token=%s\n\nOpen that address in a browser. From another computer, first "
           "run there:\n"
           "    ssh -N -L %u:127.0.0.1:%u ",
           server->port, server->secret, server->port, server->port);
    put_shell_word(stdout, phrase("%s%s%s", user ? user->pw_name : "", user ? "@" : "", host).text);
    puts("\nWhoever has the address can see this result. Ctrl-C ends the server.");
    fflush(stdout);
}

static void note_ending(int number)
{
    (void)number;
    is_ending = true;
}

void server_run(struct server *server, struct viewer *viewer)
{
    const struct trace *trace = &viewer->run.trace;
    const struct result parts = result_of(&viewer->run);
    struct text_buffer page;
    text_buffer_open(&page);
    render_served_html(page.stream, viewer->result,
                       &(struct served_timeline){moment_value(&parts, trace->wall_begin),
                                                 moment_value(&parts, trace->wall_end),
                                                 trace->definitions.locations.count});
    server->page = text_buffer_close(&page);
    server->page_size = page.size;
    server->viewer = viewer;
    signal(SIGINT, note_ending);
    signal(SIGTERM, note_ending);
    print_address(server);
    while (!is_ending)
        MHD_run_wait(server->daemon, POLL_MILLISECONDS);
}

void server_close(struct server *server)
{
    if (server->daemon)
        MHD_stop_daemon(server->daemon);
    free(server->page);
}
