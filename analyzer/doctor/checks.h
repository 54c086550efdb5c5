/* The checks of `tarry doctor`. Each writes its findings as it goes. */
#pragma once

#include "analyzer/doctor/executable.h"
#include "analyzer/support/document.h"

/* A problem means that there will be no trace; a warning, that it may disappoint. */
enum finding { FINDING_OK, FINDING_WARNING, FINDING_PROBLEM };

struct checkup {
    struct document document;
    size_t counts[FINDING_PROBLEM + 1];
    struct executable recorder;
};

void checkup_note(struct checkup *checkup, enum finding finding, const char *format, ...) PRINTF_LIKE(3);

/* Comes first, since it fills in the recorder. */
void check_installation(struct checkup *checkup);
void check_program(struct checkup *checkup, const char *name);
void check_folders(struct checkup *checkup, const char *folder);
void check_environment(struct checkup *checkup);
void check_sampling(struct checkup *checkup);
