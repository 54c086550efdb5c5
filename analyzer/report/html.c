/* report.html: the verdict and the tables as plain HTML, and between them the views that the script draws. */
#include "analyzer/model/json_writer.h"
#include "analyzer/report/html_page.h"
#include "analyzer/report/page/assets.h"
#include "analyzer/report/page_data.h"
#include "analyzer/report/render.h"
#include "analyzer/report/sections.h"
#include "analyzer/support/escape.h"

#include <math.h>

enum { VERDICT_TOP = 3, TABLE_TOP = 10 };

static void put_time_bar(FILE *out, const struct view *view)
{
    const struct time_split split = split_time(view->result);
    const double total = split.total;
    const struct {
        const char *class, *name;
        double seconds;
    } parts[] = {
        {"computing", "computing", split.computing},
        {"waiting", "waiting", split.for_ranks + split.for_threads + split.for_devices},
        {"mpi", split.for_ranks > 0 ? "other MPI" : "MPI", split.other_mpi},
        {"mpi", split.for_devices > 0 ? "other device calls" : "device calls", split.other_device_calls},
        {"absent", "not begun, or ended", split.absent},
    };
    enum { PARTS = sizeof parts / sizeof *parts };
    fputs("<div class=\"split\">", out);
    for (size_t i = 0; i < PARTS; i++)
        fprintf(out, "<div class=\"%s\" style=\"flex-grow:%.0f\"></div>", parts[i].class,
                1000 * fmax(fmin(share_of(parts[i].seconds, total), 1), 0));
    fputs("</div>\n<p>", out);
    for (size_t i = 0; i < PARTS; i++) {
        if (parts[i].seconds <= 0)
            continue;
        fprintf(out, "<span class=\"key\"><i class=\"%s\"></i>%s ", parts[i].class, parts[i].name);
        put_markup(out, phrase_percent(share_of(parts[i].seconds, total)).text);
        fputs("</span>", out);
    }
    fputs("</p>\n", out);
}

static void put_verdict(FILE *out, const struct view *view)
{
    fputs("<header>\n", out);
    section_opening(view);
    document_end(view->document);
    put_time_bar(out, view);
    fputs("</header>\n<div id=\"findings\">\n", out);
    section_causes(view);
    document_end(view->document);
    fputs("</div>\n<div id=\"timelines\"></div>\n<div class=\"columns\">\n<div class=\"stack\">\n", out);
    section_course(view);
    section_efficiency(view);
    document_end(view->document);
    fputs("</div>\n<div class=\"stack\">\n", out);
    section_patterns(view);
    section_threads(view);
    section_devices(view);
    section_transfer(view);
    document_end(view->document);
    fputs("</div>\n</div>\n", out);
    if (result_is_profile(view->result)) {
        const struct view longer = {view->document, view->result, TABLE_TOP, true};
        section_functions(&longer);
        section_profile(&longer);
    }
    document_end(view->document);
}

static void put_tables(const struct view *view)
{
    section_course(view);
    section_critical_path(view);
    if (!result_is_profile(view->result)) {
        section_profile(view);
        section_functions(view);
    }
    section_callers(view);
    section_mpi(view);
    section_windows(view);
    section_phases(view);
    section_counters(view);
    section_throttled(view);
    section_polling(view);
    section_io(view);
    section_files(view);
    if (view->result->hosts.names.count > 1)
        section_hosts(view);
    if (view->result->executables.names.count > 1)
        section_executables(view);
    guidelines_hint(view);
    section_periods(view);
    document_end(view->document);
}

void render_served_html(FILE *out, const struct saved_result *result, const struct served_timeline *timeline)
{
    struct document document = document_html(out);
    const struct phrase programs = phrase_programs(result);
    html_begin(out, timeline,
               phrase("Tarry: %s on %s", *programs.text ? programs.text : "a run",
                      phrase_count((double)result->ranks, "rank").text)
                   .text);
    put_verdict(out, &(struct view){&document, result, VERDICT_TOP, true});
    fputs("<div id=\"views\"><noscript>The linked views, maps and timelines need "
          "JavaScript.</noscript></div>\n",
          out);
    put_tables(&(struct view){&document, result, TABLE_TOP, false});

    json_t *data = page_data_of(result);
    json_object_set_new(data, "served",
                        timeline ? json_pack("{sfsfsf}", "begin", timeline->begin, "end", timeline->end,
                                             "threads", (double)timeline->threads)
                                 : json_null());
    fputs("<script id=\"data\" type=\"application/json\">", out);
    put_json(out, data);
    json_decref(data);
    fprintf(out, "</script>\n<script>\n%s</script>\n", page_script);
    html_end(out);
}

void render_html(FILE *out, const struct saved_result *result)
{
    render_served_html(out, result, NULL);
}
