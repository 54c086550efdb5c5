/* The lists that are not by call site and rank, each as a CSV table with columns of its own. */
#include "analyzer/model/mpi_rollup.h"
#include "analyzer/model/queries.h"
#include "analyzer/phrases/phrases.h"
#include "analyzer/report/csv_cells.h"
#include "analyzer/report/render.h"

#include <math.h>

static void put_functions(FILE *out, const struct saved_result *result, size_t top)
{
    fputs("function,source,file,self_seconds,seconds,caused_seconds\n", out);
    EACH (function, &result->functions) {
        if (function_index == top)
            break;
        put_csv(out, function->name);
        put_text(out, function->source);
        put_text(out, function->file);
        PUT_FIELD(out, function, self_seconds);
        put_number(out, true, function->seconds);
        PUT_FIELD(out, function, caused_seconds);
        fputc('\n', out);
    }
}

static void put_calls_of(FILE *out, const char *kind, const char *name,
                         const struct saved_share_list *callers)
{
    EACH (caller, callers) {
        fputs(kind, out);
        put_text(out, name);
        put_text(out, caller->name);
        put_text(out, caller->source);
        put_number(out, true, caller->seconds);
        fputc('\n', out);
    }
}

static void put_callers(FILE *out, const struct saved_result *result, size_t top)
{
    struct pool pool = {0};
    const struct saved_mpi_function_list mpi_functions = mpi_functions_of(&pool, result);
    fputs("kind,function,caller,source,seconds\n", out);
    EACH (function, &result->functions)
        if (function_index < top)
            put_calls_of(out, "sampled", function->name, &function->callers);
    EACH (function, &mpi_functions)
        if (function_index < top)
            put_calls_of(out, "mpi", function->name, &function->callers);
    pool_free(&pool);
}

static void put_mpi(FILE *out, const struct saved_result *result, size_t top)
{
    struct pool pool = {0};
    const struct saved_mpi_function_list functions = mpi_functions_of(&pool, result);
    fputs("function,calls,call_paths,seconds,waiting_seconds\n", out);
    EACH (function, &functions) {
        if (function_index == top)
            break;
        put_csv(out, function->name);
        PUT_FIELD(out, function, calls);
        PUT_FIELD(out, function, call_paths);
        put_number(out, true, function->seconds);
        PUT_FIELD(out, function, waiting_seconds);
        fputc('\n', out);
    }
    pool_free(&pool);
}

static void put_files(FILE *out, const struct saved_result *result, size_t top)
{
    fputs("file,seconds,bytes_read,reads,bytes_written,writes,ranks\n", out);
    EACH (file, &result->files) {
        if (file_index == top)
            break;
        put_csv(out, file->name);
        put_number(out, true, file->seconds);
        put_number(out, true, file->bytes_read);
        put_number(out, true, file->reads);
        put_number(out, true, file->bytes_written);
        put_number(out, true, file->writes);
        PUT_FIELD(out, file, ranks);
        fputc('\n', out);
    }
}

static void put_window_use(FILE *out, const struct saved_rma_window *window,
                           const struct saved_window_use *use)
{
    fputs(use->has_rank ? "target" : use->has_function ? "function" : "window", out);
    char *path = site_path_joined(&window->site, " > ");
    put_text(out, window->name);
    put_text(out, path);
    put_text(out, window->site.source);
    put_text(out, use->function);
    put_number(out, use->has_rank, (double)use->rank);
    PUT_FIELD(out, use, calls);
    put_number(out, true, use->operations);
    PUT_FIELD(out, use, completed);
    PUT_FIELD(out, use, bytes);
    PUT_FIELD(out, use, seconds);
    PUT_FIELD(out, use, waiting_seconds);
    fputc('\n', out);
    free(path);
}

static void put_windows(FILE *out, const struct saved_result *result, size_t top)
{
    fputs("kind,name,path,source,function,rank,calls,operations,completed,bytes,seconds,waiting_seconds\n",
          out);
    EACH (window, &result->windows) {
        if (window_index == top)
            break;
        put_window_use(out, window, &window->all);
        EACH (use, &window->functions)
            put_window_use(out, window, use);
        EACH (use, &window->targets)
            put_window_use(out, window, use);
    }
}

/* Up to the metric. */
static void begin_period_row(FILE *out, const struct saved_result *result, size_t index, const char *metric)
{
    const struct saved_period *period = &result->course.periods.at[index];
    size_t stages = 0;
    EACH (stage, &result->course.stages)
        stages += stage->first_period <= index;
    fprintf(out, "%zu", index);
    put_number(out, stages, (double)stages - 1);
    put_number(out, true, period->start);
    put_number(out, true, period->seconds.wall);
    put_text(out, metric);
}

static void put_period_time(FILE *out, const struct saved_result *result, size_t period, const char *metric,
                            const char *name, double seconds)
{
    begin_period_row(out, result, period, metric);
    put_text(out, name);
    fputs(",,,", out);
    put_number(out, true, seconds);
    fputc('\n', out);
}

static void put_period_cause(FILE *out, const struct saved_result *result, size_t period,
                             const struct saved_main_cause *cause)
{
    if (period >= cause->late.count)
        return;
    const struct phrase name = phrase_main_cause(cause);
    const double width = (double)result->course.ranks_per_group;
    EACH (seconds, &cause->late.at[period]) {
        if (*seconds <= 0)
            continue;
        const double first = (double)seconds_index * width;
        begin_period_row(out, result, period, "cause");
        put_text(out, name.text);
        put_text(out, cause->function);
        put_number(out, true, first);
        put_number(out, true, fmin(width, (double)result->ranks - first));
        put_number(out, true, *seconds);
        fputc('\n', out);
    }
}

static void put_course(FILE *out, const struct saved_result *result, size_t top)
{
    fputs("period,stage,start,length,metric,name,function,rank,ranks,seconds\n", out);
    EACH (period, &result->course.periods) {
        put_period_time(out, result, period_index, "total", "", period->seconds.total);
        put_period_time(out, result, period_index, "mpi", "", period->seconds.mpi);
        EACH (pattern, &period->patterns)
            put_period_time(out, result, period_index, "pattern", pattern->name, pattern->value);
        EACH (cause, &result->course.causes)
            if (cause_index < top)
                put_period_cause(out, result, period_index, cause);
    }
}

bool render_csv_table(FILE *out, const struct saved_result *result, const struct report_options *options)
{
    static const struct {
        const char *section;
        void (*write)(FILE *out, const struct saved_result *result, size_t top);
    } tables[] = {{"functions", put_functions}, {"callers", put_callers},   {"mpi", put_mpi},
                  {"files", put_files},         {"one-sided", put_windows}, {"course", put_course}};
    for (size_t i = 0; options->section && i < sizeof tables / sizeof *tables; i++)
        if (text_is(options->section, tables[i].section)) {
            tables[i].write(out, result, options->top ? options->top : SIZE_MAX);
            return true;
        }
    return false;
}
