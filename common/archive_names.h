/* The names of Tarry's additions to OTF2. docs/archive-format.md says what each one means. */
#pragma once

#define ARCHIVE_NAME "traces"
#define JOURNAL_FOLDER ARCHIVE_NAME ".journal"
#define ARCHIVE_FORMAT 1
#define ARCHIVE_FORMAT_PROPERTY "TARRY::FORMAT"
#define PACKED_SUFFIX ".zst"

/* X(id, name, OTF2 type) */
#define TARRY_ATTRIBUTES(X)                                    \
    X(CALLPATH, "tarry::callpath", OTF2_TYPE_CALLING_CONTEXT)  \
    X(COMM, "tarry::comm", OTF2_TYPE_COMM)                     \
    X(WINDOW, "tarry::window", OTF2_TYPE_RMA_WIN)              \
    X(PEER, "tarry::peer", OTF2_TYPE_UINT32)                   \
    X(TAG, "tarry::tag", OTF2_TYPE_UINT32)                     \
    X(SOURCES, "tarry::sources", OTF2_TYPE_GROUP)              \
    X(DESTINATIONS, "tarry::destinations", OTF2_TYPE_GROUP)    \
    X(POLLS, "tarry::polls", OTF2_TYPE_UINT64)                 \
    X(POLL_TICKS, "tarry::poll_ticks", OTF2_TYPE_UINT64)       \
    X(UNFINISHED, "tarry::unfinished", OTF2_TYPE_UINT8)        \
    X(IN_PLACE, "tarry::in_place", OTF2_TYPE_UINT8)            \
    X(REQUEST, "tarry::request", OTF2_TYPE_UINT64)             \
    X(FUNCTION, "tarry::function", OTF2_TYPE_REGION)           \
    X(TEAM, "tarry::team", OTF2_TYPE_UINT64)                   \
    X(TEAM_SIZE, "tarry::team_size", OTF2_TYPE_UINT32)         \
    X(MEMBER, "tarry::member", OTF2_TYPE_UINT32)               \
    X(BARRIER, "tarry::barrier", OTF2_TYPE_UINT64)             \
    X(TASK, "tarry::task", OTF2_TYPE_UINT64)                   \
    X(TAGS, "tarry::tags", OTF2_TYPE_UINT32)                   \
    X(SAMPLE_FLAGS, "tarry::sample_flags", OTF2_TYPE_UINT8)    \
    X(CALLEE, "tarry::callee", OTF2_TYPE_CALLING_CONTEXT)      \
    X(FILE, "tarry::file", OTF2_TYPE_STRING)                   \
    X(BYTES_READ, "tarry::bytes_read", OTF2_TYPE_UINT64)       \
    X(READS, "tarry::reads", OTF2_TYPE_UINT64)                 \
    X(BYTES_WRITTEN, "tarry::bytes_written", OTF2_TYPE_UINT64) \
    X(WRITES, "tarry::writes", OTF2_TYPE_UINT64)               \
    X(PROBE, "tarry::probe", OTF2_TYPE_UINT32)                 \
    X(DISPLACEMENT, "tarry::displacement", OTF2_TYPE_UINT64)   \
    X(NAME, "tarry::name", OTF2_TYPE_STRING)                   \
    X(POSITION, "tarry::position", OTF2_TYPE_UINT32)           \
    X(STRETCH, "tarry::stretch", OTF2_TYPE_UINT32)

enum { MAX_TAGS_IN_A_NOTE = 1 << 13 };

/* Only operations of up to this size have a displacement: those on a flag, a lock or a counter. */
enum { WORD_BYTES = 8 };

/* X(id, name): parameters of ParameterUnsignedInt records. */
#define TARRY_NOTES(X)                                                     \
    X(SKIPPED_SENDS, "tarry::skipped_sends")                               \
    X(SKIPPED_RECEIVES, "tarry::skipped_receives")                         \
    X(SKIPPED_COLLECTIVES, "tarry::skipped_collectives")                   \
    X(SKIPPED_NEIGHBOR_COLLECTIVES, "tarry::skipped_neighbor_collectives") \
    X(SKIPPED_STARTS, "tarry::skipped_starts")                             \
    X(SKIPPED_POSTS, "tarry::skipped_posts")                               \
    X(UNSEEN_RECEIVE, "tarry::unseen_receive")                             \
    X(PENDING_SEND, "tarry::pending_send")                                 \
    X(PENDING_RECEIVE, "tarry::pending_receive")                           \
    X(PENDING_COLLECTIVE, "tarry::pending_collective")                     \
    X(PENDING_EPOCH, "tarry::pending_epoch")                               \
    X(OUTSIDE_MPI, "tarry::outside_mpi")                                   \
    X(THROTTLED, "tarry::throttled")                                       \
    X(TOTALS, "tarry::totals")                                             \
    X(PLACE, "tarry::place")                                               \
    X(TOTAL_OF, "tarry::total_of")                                         \
    X(TOTAL_BETWEEN, "tarry::total_between")                               \
    X(TOTAL_FLUSHING, "tarry::total_flushing")                             \
    X(TOTAL_UNRECORDED, "tarry::total_unrecorded")                         \
    X(TICKS, "tarry::ticks")                                               \
    X(CALLS, "tarry::calls")                                               \
    X(FAILED_POLLS, "tarry::failed_polls")                                 \
    X(BYTES_SENT, "tarry::bytes_sent")                                     \
    X(BYTES_RECEIVED, "tarry::bytes_received")                             \
    X(MESSAGES_TO, "tarry::messages_to")                                   \
    X(BYTES_TO, "tarry::bytes_to")                                         \
    X(BYTES_FROM, "tarry::bytes_from")                                     \
    X(SAMPLE_WORK, "tarry::sample_work")                                   \
    X(SAMPLE_IO, "tarry::sample_io")                                       \
    X(SAMPLE_BLOCKED, "tarry::sample_blocked")                             \
    X(SAMPLE_PREEMPTED, "tarry::sample_preempted")                         \
    X(SAMPLE_KERNEL, "tarry::sample_kernel")                               \
    X(WINDOW_NAME, "tarry::window_name")                                   \
    X(PARTITIONS_READY, "tarry::partitions_ready")                         \
    X(PARTITION_ARRIVED, "tarry::partition_arrived")                       \
    X(SURVEY_CALLS, "tarry::survey_calls")                                 \
    X(SURVEY_CLASS, "tarry::survey_class")                                 \
    X(SURVEY_PERIOD, "tarry::survey_period")                               \
    X(LAST_CALL_ENTER, "tarry::last_call_enter")                           \
    X(LAST_CALL_LEAVE, "tarry::last_call_leave")                           \
    X(LAUNCHES_WORK, "tarry::launches_work")                               \
    X(AWAITS_WORK, "tarry::awaits_work")

/* X(id, name): string-valued LocationGroupProperty definitions. */
#define TARRY_RANK_PROPERTIES(X)               \
    X(EXECUTABLE, "tarry::executable")         \
    X(CPUS, "tarry::cpus")                     \
    X(JOB, "tarry::job")                       \
    X(CALL_COST, "tarry::call_cost")           \
    X(END, "tarry::end")                       \
    X(WARNING, "tarry::warning")               \
    X(POLL_COST, "tarry::poll_cost")           \
    X(RUN_LENGTH, "tarry::run_length")         \
    X(SAMPLE_RATE, "tarry::sample_rate")       \
    X(NO_STACKS, "tarry::no_stacks")           \
    X(THREAD_CPUS, "tarry::thread_cpus")       \
    X(BUSY_THREADS, "tarry::busy_threads")     \
    X(PAGE_FAULTS, "tarry::page_faults")       \
    X(THROTTLED_TIME, "tarry::throttled_time") \
    X(ANY_SOURCE, "tarry::any_source")         \
    X(BUDGET, "tarry::budget")

/* The id of a warning that a rank may have once for each function. */
#define UNFOLLOWED_WARNING "unfollowed_function"

/* CallingContextProperty definitions: a string, and two 64-bit numbers. */
#define MODULE_PROPERTY "tarry::module"
#define ADDRESS_PROPERTY "tarry::address"
#define CALLER_ONLY_PROPERTY "tarry::caller_only"

#define ATTRIBUTE_ID(id, name, type) ATTRIBUTE_##id,
enum tarry_attribute { TARRY_ATTRIBUTES(ATTRIBUTE_ID) ATTRIBUTE_COUNT };
#undef ATTRIBUTE_ID

#define NOTE_ID(id, name) NOTE_##id,
enum tarry_note { TARRY_NOTES(NOTE_ID) NOTE_COUNT };
#undef NOTE_ID

#define PROPERTY_ID(id, name) PROPERTY_##id,
enum tarry_rank_property { TARRY_RANK_PROPERTIES(PROPERTY_ID) PROPERTY_COUNT };
#undef PROPERTY_ID
