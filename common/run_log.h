/* How `tarry run` learns why a job left no recording. It makes an empty file and names it in this variable,
 * and the recorder appends lines of a letter and a text. */
#pragma once

#define RUN_LOG_VARIABLE "TARRY_RUN_LOG"

enum run_log_kind {
    RUN_LOG_LOADED = 'l',     /* into this program, which links no MPI */
    RUN_LOG_LOADED_MPI = 'm', /* into this one, which does */
    RUN_LOG_RECORDER = 'c',   /* that was chosen for that MPI */
    RUN_LOG_STEP = 's',       /* of Slurm, as JOB.STEP */
    RUN_LOG_REASON = 'r',     /* for which nothing is recorded */
    RUN_LOG_FOLDER = 'f',     /* that the job records into */
};

enum { RUN_LOG_SIZE = 64 << 10 }; /* later lines are dropped */
