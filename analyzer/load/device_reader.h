/* Reads a rank's calls of a device's runtime and its streams, and finds how they depend on each other. */
#pragma once

#include "analyzer/load/timeline_builder.h"

struct device_call {
    uint32_t segment; /* its own, or that of the MPI call around it */
    uint32_t frame;
    uint32_t stream; /* the location that it names, or ID_NONE */
    uint32_t work;   /* that it launched, or ID_NONE */
    enum call_role role;
    bool says_what_it_awaits; /* otherwise that is inferred */
};

struct read_work {
    uint32_t segment, location, name;
    uint32_t call; /* that launched it, or ID_NONE */
    bool is_copy;
    uint64_t bytes;
};

struct awaited_work {
    uint32_t segment;
    uint64_t id;
};

struct device_reader {
    TABLE(struct device_call) calls;
    TABLE(struct read_work) work; /* by segment */
    TABLE(struct awaited_work) awaited;
    struct id_map launches, work_ids; /* from the ids in notes to `calls` and `work` */
    size_t call_depth;                /* of the builder's stack inside the last call */
    unsigned open_work;               /* on the stream at hand; only the outermost counts */
};

/* Follows builder_enter of a region with a device's role. */
void enter_device_call(struct device_reader *reader, const struct timeline_builder *timeline,
                       const struct event *event, uint32_t region);
/* Takes the stream that an Enter or a Leave names. */
void take_stream_reference(struct device_reader *reader, const struct timeline_builder *timeline,
                           const struct event *event);
/* Takes a thread's note that it launches or awaits work. */
void read_device_note(struct device_reader *reader, const struct timeline_builder *timeline,
                      const struct event *note);
/* Takes every event of a stream. False for one that makes no sense. */
bool read_stream_event(struct device_reader *reader, struct timeline_builder *timeline,
                       const struct event *event);
/* Names the streams' segments, and adds the rank's work and dependences to the trace. */
void devices_end_rank(struct device_reader *reader, struct timeline_builder *timeline);
void device_reader_free(struct device_reader *reader);

/* device_inference.c: for traces without Tarry's notes; docs/gpu.md has the rules. */
void infer_launches(struct device_reader *reader, const struct trace *trace, uint32_t rank);
void infer_awaited(const struct device_reader *reader, struct trace *trace, uint32_t rank,
                   const struct device_call *call);
