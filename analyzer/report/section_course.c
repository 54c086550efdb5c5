/* How the waiting and its causes changed over the run. */
#include "analyzer/findings/course.h"
#include "analyzer/report/course_plots.h"
#include "analyzer/report/sections.h"

#include <math.h>

static struct phrase phrase_late(const struct saved_result *result, const struct saved_main_cause *cause,
                                 struct span span)
{
    struct pool pool = {0};
    struct saved_numbers by_rank = {0};
    add_late_ranks(result, &pool, cause, span, &by_rank);
    const struct phrase ranks = phrase_main_ranks(result, &by_rank);
    pool_free(&pool);
    return *ranks.text ? phrase(" on %s", ranks.text) : ranks;
}

static void put_span_header(const struct view *view, const char *rest)
{
    document_table(view->document, phrase("from\tto\twaiting\tother MPI\t%s%s",
                                          thread_waiting(view->result) > 0 ? "threads\t" : "", rest)
                                       .text);
}

/* With a `pattern`, the cause goes by its number, to keep to one line. */
static void put_span(const struct view *view, struct span span, const char *pattern)
{
    const struct saved_result *result = view->result;
    const struct saved_stage stage = summarize_span(result, span);
    const struct saved_times *times = &stage.seconds;
    struct phrase row =
        phrase("%s\t%s\t", phrase_seconds(stage.start).text, phrase_seconds(stage.start + times->wall).text);
    if (times->total <= 0) {
        document_row(view->document, "%s-\t-\t%snot recorded", row.text,
                     thread_waiting(result) > 0 ? "-\t" : "");
        return;
    }
    phrase_append(&row, "%s\t%s\t",
                  phrase_percent(fmax(times->waiting - times->thread_waiting, 0) / times->total).text,
                  phrase_percent(other_mpi_seconds(times) / times->total).text);
    if (thread_waiting(result) > 0)
        phrase_append(&row, "%s\t",
                      phrase_percent(times->thread_waiting / time_of_threads(result, times)).text);
    const struct saved_main_cause *cause = stage.has_cause ? &result->course.causes.at[stage.cause] : NULL;
    const struct phrase name = !cause    ? phrase("no notable cause")
                               : pattern ? phrase("cause %zu", stage.cause + 1)
                                         : phrase_main_cause(cause);
    document_row(view->document, "%s%s%s%s%s", row.text, name.text,
                 cause ? phrase_late(result, cause, span).text : "", pattern && *pattern ? "; " : "",
                 pattern ? pattern : "");
}

static void put_stages(const struct view *view)
{
    put_span_header(view, "main cause");
    EACH (stage, &view->result->course.stages)
        put_span(view, span_of_stage(view->result, stage), NULL);
}

static bool has_verdict(const struct view *view, size_t cause)
{
    EACH (finding, &view->result->findings)
        EACH (index, &finding->course_causes)
            if (finding_index < view->top && *finding->course && *index == (double)cause)
                return true;
    return false;
}

/* Where the findings tell how each stage's cause changes, the stages add nothing. */
static bool stages_are_news(const struct view *view)
{
    const struct saved_stage_list *stages = &view->result->course.stages;
    size_t with_cause = 0, told = 0;
    EACH (stage, stages) {
        with_cause += stage->has_cause;
        told += stage->has_cause && has_verdict(view, stage->cause);
    }
    return stages->count > 1 && (!told || told < with_cause);
}

static void put_causes(const struct view *view)
{
    const struct saved_course *course = &view->result->course;
    if (course->causes.count)
        document_table(view->document, "cause\tcost\twhat");
    EACH (cause, &course->causes) {
        bool is_used = cause_index < PLOTTED_LINES;
        for (size_t i = 0; i < course->periods.count; i++)
            is_used |= summarize_span(view->result, (struct span){i, i + 1}).cause == cause_index;
        if (is_used)
            document_row(view->document, "%zu\t%s\t%s", cause_index + 1, phrase_seconds(cause->seconds).text,
                         phrase_main_cause(cause).text);
    }
}

void section_course(const struct view *view)
{
    const struct saved_course *course = &view->result->course;
    if (!course->periods.count || (view->brief && !stages_are_news(view)))
        return;
    const struct phrase stages = phrase_count((double)course->stages.count, "stage");
    if (view->brief) {
        document_heading(view->document, "The run had %s", stages.text);
        put_stages(view);
        return;
    }
    document_heading(view->document, "Course of the run: %s", stages.text);
    if (view->document->html) {
        put_course_plots(view->document->out, view->result);
        put_causes(view);
    }
    put_stages(view);
    EACH (finding, &view->result->findings)
        if (*finding->course) {
            document_item(view->document, 0, "%s", finding->text);
            document_detail(view->document, "Course", "%s", finding->course);
        }
}

void section_periods(const struct view *view)
{
    if (!view->result->course.periods.count)
        return;
    document_heading(view->document, "Period by period");
    document_line(view->document, TONE_PLAIN,
                  "Waiting counts where it happened. A cause counts where the late rank fell behind, which "
                  "may be earlier.");
    put_causes(view);
    put_span_header(view, "main cause; main pattern");
    EACH (period, &view->result->course.periods) {
        saved_named_signed most = {"", NOTABLE_SHARE * period->seconds.total};
        EACH (pattern, &period->patterns)
            most = pattern->value > most.value ? *pattern : most;
        put_span(view, (struct span){period_index, period_index + 1}, most.name);
    }
}
