#include "analyzer/jobs/workers.h"

#include "analyzer/jobs/reports.h"
#include "analyzer/jobs/summary.h"
#include "analyzer/model/json_writer.h"
#include "analyzer/support/allocate.h"
#include "analyzer/support/parallel.h"
#include "analyzer/support/progress.h"
#include "common/diagnostics.h"
#include "common/files.h"

#include <errno.h>
#include <pwd.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define TIMEOUT_SIGNAL SIGVTALRM /* --memory takes SIGALRM */

struct worker {
    pid_t process;
    size_t recording;
    int summary, messages; /* files in memory, which unlike pipes need no reader while it works */
};

struct workers {
    struct pool *pool;
    json_t *trees;
    const struct worker_options *options;
    struct saved_summary_list summaries;
    TABLE(struct worker) busy;
};

static _Noreturn void work(const struct worker *worker, const struct recording *recording,
                           const struct worker_options *options)
{
    timer_t timer;
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = TIMEOUT_SIGNAL};
    const struct itimerspec limit = {.it_value.tv_sec = (time_t)options->timeout};
    FILE *out = fdopen(worker->summary, "w");
    if (dup2(worker->messages, STDERR_FILENO) < 0 || !out || prctl(PR_SET_PDEATHSIG, SIGTERM) != 0 ||
        timer_create(CLOCK_MONOTONIC, &event, &timer) != 0 || timer_settime(timer, 0, &limit, NULL) != 0) {
        say("cannot start the analysis: %s", strerror(errno));
        _exit(EXIT_FAILURE);
    }
    struct pool pool = {0};
    const struct report report = report_of(&pool, recording, options->analysis);
    struct saved_summary summary = {.job = {.path = recording->path, .status = report.status}};
    if (report.result)
        summarize(&pool, &summary, report.result);
    if (report.file)
        SET(&summary.job, report, report.file);
    record_finish(&shape_summary, &summary);
    put_json(out, record_write(&shape_summary, &summary));
    _exit(fclose(out) == 0 ? EXIT_SUCCESS : EXIT_FAILURE);
}

static size_t size_of(int file)
{
    struct stat status;
    return fstat(file, &status) == 0 ? (size_t)status.st_size : 0;
}

/* Earlier lines are about saved reports that were passed over. */
static const char *last_message(struct pool *pool, int messages)
{
    static const char prefix[] = "tarry: ";
    char text[2 * PATH_MAX];
    const size_t size = size_of(messages), room = sizeof text - 1;
    const size_t length = read_at(messages, text, room, size > room ? size - room : 0);
    text[length - (length && text[length - 1] == '\n')] = '\0';
    const char *line = text;
    for (const char *next = text; (next = strstr(next, prefix)); next += strlen(prefix))
        if (next == text || next[-1] == '\n')
            line = next + strlen(prefix);
    return pool_text(pool, *line ? line : "the analysis ended without a result");
}

static void set_problem(struct workers *workers, struct saved_job *job, const char *status,
                        struct phrase problem)
{
    job->status = status;
    SET(job, problem, pool_text(workers->pool, problem.text));
}

static bool take_summary(struct workers *workers, const struct worker *worker)
{
    const size_t size = size_of(worker->summary);
    char *text = allocate(size, 1);
    json_t *tree = json_loadb(text, read_at(worker->summary, text, size, 0), 0, NULL);
    free(text);
    struct saved_summary summary;
    if (!tree || !record_read(&shape_summary, &summary, tree, workers->pool, &(struct misfit){0})) {
        json_decref(tree);
        return false;
    }
    /* Only texts point into the tree, and this is most of it. */
    json_object_del(json_object_get(tree, "hosts"), "by_rank");
    require_memory(json_array_append_new(workers->trees, tree) == 0);
    /* JSON cannot carry every byte of a path. */
    struct saved_summary *own = &workers->summaries.at[worker->recording];
    summary.job.path = own->job.path;
    COPY(&summary.job, &own->job, user);
    *own = summary;
    return true;
}

static void collect(struct workers *workers, const struct worker *worker, int status)
{
    struct saved_job *job = &workers->summaries.at[worker->recording].job;
    const int number = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    if (number == TIMEOUT_SIGNAL)
        set_problem(workers, job, JOB_FAILED,
                    phrase("the analysis took more than %zu s; raise --timeout", workers->options->timeout));
    else if (number)
        set_problem(workers, job, JOB_FAILED,
                    phrase("the analysis ended with signal %d (%s)%s", number, strsignal(number),
                           number == SIGKILL ? "; if memory ran out, pass --memory SIZE" : ""));
    else if (status || !take_summary(workers, worker) || !job->has_ranks)
        SET(job, problem, last_message(workers->pool, worker->messages));
}

static void close_files(const struct worker *worker)
{
    close(worker->summary);
    close(worker->messages);
}

static void await_one(struct workers *workers)
{
    int status;
    const pid_t ended = wait(&status);
    if (ended < 0)
        abort_analysis("cannot wait for an analysis: %s", strerror(errno));
    TABLE_EACH (worker, &workers->busy)
        if (worker->process == ended) {
            collect(workers, worker, status);
            close_files(worker);
            *worker = workers->busy.at[--workers->busy.count];
            progress_advance(1);
            return;
        }
}

/* False, with errno, when the system has no room for another. */
static bool start_worker(struct workers *workers, const struct recording *recording, size_t index)
{
    struct worker worker = {
        .recording = index, .summary = memfd_create("summary", 0), .messages = memfd_create("messages", 0)};
    worker.process = worker.summary >= 0 && worker.messages >= 0 ? fork() : -1;
    if (worker.process == 0) {
        TABLE_EACH (other, &workers->busy)
            close_files(other);
        work(&worker, recording, workers->options);
    }
    if (worker.process > 0) {
        TABLE_PUSH(&workers->busy, worker);
        return true;
    }
    const int error = errno;
    close_files(&worker);
    errno = error;
    return false;
}

/* The room may come back as others end. */
static bool start_when_possible(struct workers *workers, const struct recording *recording, size_t index)
{
    while (workers->busy.count >= workers->options->parallel || !start_worker(workers, recording, index)) {
        if (!workers->busy.count)
            return false;
        await_one(workers);
    }
    return true;
}

static void set_user(struct pool *pool, struct saved_job *job, const char *folder)
{
    struct stat status;
    if (stat(folder, &status) != 0)
        return;
    const struct passwd *user = getpwuid(status.st_uid);
    SET(job, user, pool_text(pool, user ? user->pw_name : phrase("%u", status.st_uid).text));
}

struct saved_summary_list summarize_all(struct pool *pool, json_t *trees, const recording_table *recordings,
                                        const struct worker_options *options)
{
    struct workers workers = {.pool = pool, .trees = trees, .options = options};
    RESERVE(pool, &workers.summaries, recordings->count);
    signal(SIGCHLD, SIG_DFL); /* an inherited SIG_IGN would discard the statuses */
    progress_start(false);
    progress_phase("reading the recordings");
    progress_expect(recordings->count);
    EACH (recording, recordings) {
        APPEND(pool, &workers.summaries,
               (struct saved_summary){.job = {.path = recording->path, .status = JOB_FAILED}});
        struct saved_job *job = &TABLE_LAST(&workers.summaries)->job;
        set_user(pool, job, recording->folder);
        if (recording->error)
            set_problem(&workers, job, JOB_UNREADABLE,
                        phrase("cannot search it: %s", strerror(recording->error)));
        else if (!start_when_possible(&workers, recording, recording_index))
            set_problem(&workers, job, JOB_FAILED, phrase("cannot start the analysis: %s", strerror(errno)));
    }
    while (workers.busy.count)
        await_one(&workers);
    progress_phase(NULL);
    TABLE_FREE(&workers.busy);
    record_finish(&shape_summary_list, &workers.summaries);
    return workers.summaries;
}
