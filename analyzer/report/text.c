/* Puts the sections in order for a terminal. */
#include "analyzer/report/render.h"
#include "analyzer/report/sections.h"

#include <string.h>

enum { BRIEF_TOP = 3, FULL_TOP = 10 };

static const struct {
    const char *name;
    void (*write)(const struct view *view);
    const char *within; /* a section that shows this one too */
} sections[] = {
    {"causes", section_causes, NULL},
    {"course", section_course, NULL},
    {"periods", section_periods, "course"},
    {"efficiency", section_efficiency, NULL},
    {"critical-path", section_critical_path, NULL},
    {"patterns", section_patterns, NULL},
    {"threads", section_threads, NULL},
    {"devices", section_devices, NULL},
    {"profile", section_profile, NULL},
    {"functions", section_functions, NULL},
    {"callers", section_callers, "functions"},
    {"mpi", section_mpi, NULL},
    {"one-sided", section_windows, NULL},
    {"phases", section_phases, NULL},
    {"counters", section_counters, NULL},
    {"polling", section_polling, NULL},
    {"io", section_io, NULL},
    {"files", section_files, "io"},
    {"hosts", section_hosts, NULL},
    {"executables", section_executables, NULL},
};

static void put_sections(const struct view *view, const char *name)
{
    const size_t before = view->document->sections;
    for (size_t i = 0; i < sizeof sections / sizeof *sections; i++)
        if (strcmp(name, "all") == 0 || strcmp(name, sections[i].name) == 0 ||
            (sections[i].within && strcmp(name, sections[i].within) == 0))
            sections[i].write(view);
    if (strcmp(name, "all") == 0 || strcmp(name, "profile") == 0)
        section_throttled(view);
    if (view->document->sections > before)
        return;
    document_end(view->document);
    document_line(view->document, TONE_PLAIN, "This result has nothing under '%s'.", name);
}

static void put_overview(const struct view *view, const char *folder)
{
    /* Beside a hang, a little waiting before it would only distract. */
    if (!view->result->stuck.count || is_shown(view, rank_waiting(view->result))) {
        section_causes(view);
        section_critical_path(view);
        section_course(&(struct view){view->document, view->result, view->top, true});
        section_patterns(view);
    }
    section_threads(view);
    section_devices(view);
    section_windows(view);
    section_transfer(view);
    if (result_is_profile(view->result)) {
        /* The two tables share the screen. */
        struct view longer = *view;
        if (view->brief)
            longer.top = view->result->functions.count ? FULL_TOP / 2 : FULL_TOP;
        section_functions(&longer);
        section_profile(&longer);
    }
    section_phases(view);
    section_counters(view);
    section_throttled(view);
    section_executables(view);
    section_polling(view);
    section_io(view);
    section_files(view);
    guidelines_hint(view);
    if (!folder)
        return;
    document_heading(view->document, "More");
    document_command(view->document, "%s/report.html%s", folder,
                     result_is_profile(view->result) ? "" : "    (with a timeline: tarry view TRACE)");
    document_command(view->document, "tarry report %s --section all    (or --pattern ID)",
                     phrase_shell_word(folder).text);
}

void render_text(FILE *out, const struct saved_result *result, const struct report_options *options)
{
    struct document document = document_text(out);
    const bool detailed = options->pattern || options->section || options->rank;
    const struct view view = {
        .document = &document,
        .result = result,
        .top = options->top ? options->top
               : detailed   ? FULL_TOP
                            : BRIEF_TOP,
        .brief = !options->top && !detailed,
    };
    if (options->pattern) {
        section_one_pattern(&view, options->pattern);
        return;
    }
    if (options->rank) {
        section_one_rank(&view, *options->rank);
        return;
    }
    section_opening(&view);
    if (options->section)
        put_sections(&view, options->section);
    else if (result->seconds.total > 0)
        put_overview(&view, options->folder);
}
