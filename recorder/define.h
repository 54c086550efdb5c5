/* Appends definitions to the rank's file as they arise, from any thread. Each function returns the journal's
 * id for the definition; after a failure, which ends the recording, that id is ID_NONE. */
#pragma once

#include "common/journal/definitions.h"
#include "common/journal/layout.h"

/* Makes the rank's file. NULL, with errno set, on failure. */
struct rank_state *definitions_open(void);
void definitions_give_back(void);

/* Equal definitions get one id. */
uint32_t define(struct definition definition, const void *bytes, size_t size);
uint32_t define_string(const char *text);
/* `role` and `paradigm` are OTF2's. */
uint32_t define_region(const char *name, unsigned role, unsigned paradigm);
/* The members are ranks in MPI_COMM_WORLD. */
uint32_t define_group(const int *members, size_t count);
/* The next in a series of definitions that are equal but for their first number, which this counts up. Ranks
 * that make such a series together thus agree on each member without a message. The series belongs to the
 * definition `owner`, which may be ID_NONE. */
uint32_t define_next(struct definition definition, uint32_t owner);
/* The same, with a series for each key. The key is no part of the definitions. */
uint32_t define_next_for(struct definition definition, uint32_t owner, const void *key, size_t size);
/* No more will be added to the series of this owner. */
void define_forget_series(uint32_t owner);
/* The same, for a member of a series that the program has freed. */
void define_release(uint32_t id);

/* `property` is an enum tarry_rank_property. A warning reads "ID: TEXT". */
void define_property(unsigned property, const char *text);
void define_number(unsigned property, uint64_t number);
void define_stack_record(const void *record, size_t size);
/* The bytes of a struct sample_list. */
void define_samples(uint32_t thread, const void *bytes, size_t size);
