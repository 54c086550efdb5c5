/* The parts of the report. Each serves both the terminal and the HTML page, and writes nothing when the
 * result has nothing for it. */
#pragma once

#include "analyzer/findings/findings.h"
#include "analyzer/phrases/phrases.h"
#include "analyzer/support/document.h"
#include "analyzer/support/ranking.h"

struct view {
    struct document *document;
    const struct saved_result *result;
    size_t top; /* entries per ranked list */
    bool brief; /* leave out what is small, to fit one screen */
};

/* Below this share of the run's time, a brief view leaves a finding out. */
#define NOTABLE_SHARE 0.01
/* From this share on, it has room for a sum that no list shows. */
#define MAJOR_SHARE 0.05

/* Seconds as a share of all ranks' time. */
static inline double share_of_run(const struct view *view, double seconds)
{
    return share_of(seconds, view->result->seconds.total);
}

/* Thread-seconds as a share of all threads' time. */
static inline double share_of_threads(const struct view *view, double seconds)
{
    return share_of(seconds, view->result->seconds.thread_total);
}

static inline bool is_shown(const struct view *view, double seconds)
{
    return seconds > 0 && (!view->brief || share_of_run(view, seconds) >= NOTABLE_SHARE);
}

/* Stands before a caller's name, once for each step up. */
#define CALLER_MARK "<- "

/* "forces (solver.c:40)", or the name alone. */
struct phrase phrase_code_at(const char *function, const char *source);

/* "in MPI_Recv in solve (solve.c:42)", "outside MPI, since ..." */
struct phrase phrase_stuck_place(const struct saved_position *entry);

/* The title, the summary and the warnings. */
void section_opening(const struct view *view);
void section_stuck(const struct view *view);
void stuck_of_rank(const struct view *view, size_t rank);
void section_efficiency(const struct view *view);
void section_causes(const struct view *view);
/* A brief view has only the stages, and only if they tell something. */
void section_course(const struct view *view);
void section_periods(const struct view *view);
void section_patterns(const struct view *view);
void section_threads(const struct view *view);
void section_devices(const struct view *view);
void put_device_patterns(const struct view *view);
void section_one_pattern(const struct view *view, const char *id);
void section_critical_path(const struct view *view);
void section_profile(const struct view *view);
void section_functions(const struct view *view);
void section_callers(const struct view *view);
void section_mpi(const struct view *view);
void section_windows(const struct view *view);
void section_transfer(const struct view *view);
void section_polling(const struct view *view);
void section_io(const struct view *view);
void section_files(const struct view *view);
void section_phases(const struct view *view);
void section_counters(const struct view *view);
void section_throttled(const struct view *view);
void section_one_rank(const struct view *view, size_t rank);
void section_hosts(const struct view *view);
void section_executables(const struct view *view);
/* One line, when an MPI function takes much of the run. */
void mpi_note(const struct view *view);
/* One line, with the efficiency of the devices. */
void devices_note(const struct view *view);
/* A line on each correction of the clocks. */
void clocks_note(const struct view *view);
/* One line, when a single host explains the waiting. */
void host_verdict(const struct view *view);
/* One line, when collectives take much time that is not waiting. */
void guidelines_hint(const struct view *view);
