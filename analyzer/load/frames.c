#include "analyzer/load/frames.h"

#include <otf2/OTF2_Definitions.h>
#include <string.h>

static uint32_t intern(struct string_table *table, const uint32_t *words, size_t count)
{
    const uint32_t id = string_table_add_bytes(table, words, count * sizeof *words);
    require_memory(id != ID_NONE);
    return id;
}

static uint32_t child_frame(struct frames *frames, uint32_t parent, uint32_t name, struct source_line source)
{
    const uint32_t id = intern(&frames->ids, (uint32_t[]){parent, name, source.file, source.line}, 4);
    if (id == frames->all.count)
        TABLE_PUSH(&frames->all,
                   (struct frame){.parent = parent,
                                  .depth = frames->all.at[parent].depth + 1,
                                  .path = path_intern(frames->activities, frames->all.at[parent].path, name),
                                  .source = source,
                                  .activity = ID_NONE,
                                  .next_frame = ID_NONE});
    return id;
}

void frames_start(struct frames *frames, const struct definitions *definitions, struct activities *activities)
{
    *frames = (struct frames){.definitions = definitions, .activities = activities};
    TABLE_ZEROS(&frames->recent, RECENT_ENTRIES);
    intern(&frames->ids, (uint32_t[]){ID_NONE}, 1);
    TABLE_PUSH(&frames->all, (struct frame){.activity = ID_NONE, .next_frame = ID_NONE});
}

void frames_free(struct frames *frames)
{
    TABLE_FREE(&frames->all);
    string_table_free(&frames->ids);
    string_table_free(&frames->entries);
    TABLE_FREE(&frames->entered);
    TABLE_FREE(&frames->recent);
    id_map_free(&frames->gaps);
    TABLE_FREE(&frames->chain);
}

static uint32_t frame_name(const struct frames *frames, uint32_t frame)
{
    return frames->activities->paths.at[frames->all.at[frame].path].name;
}

static bool is_open(const struct frames *frames, uint32_t enclosing, uint32_t name)
{
    while (enclosing != ROOT_FRAME && frame_name(frames, enclosing) != name)
        enclosing = frames->all.at[enclosing].parent;
    return enclosing != ROOT_FRAME;
}

static struct source_line source_or_none(uint32_t file, uint32_t line)
{
    return file != NO_TEXT && line ? (struct source_line){file, line} : (struct source_line){0};
}

static struct source_line line_in(const struct definitions *definitions, uint32_t context)
{
    if (context == ID_NONE)
        return (struct source_line){0};
    return source_or_none(definitions->contexts.at[context].file, definitions->contexts.at[context].line);
}

static uint32_t context_name(const struct definitions *definitions, uint32_t context)
{
    return definitions->regions.at[definitions->contexts.at[context].region].name;
}

/* A function that the compiler made of an OpenMP construct's body, which the construct's region stands for.
 */
static bool is_outlined(const struct frames *frames, uint32_t enclosing, uint32_t name)
{
    const char *text = text_of(frames->definitions, name);
    return (strstr(text, ".omp_outlined") || strstr(text, ".omp_task_entry") || strstr(text, "._omp_fn.")) &&
           is_open(frames, enclosing, frames->definitions->team_name);
}

/* Extends the open regions by the functions of the unwound path that lie below them. */
static uint32_t splice(struct frames *frames, uint32_t enclosing, uint32_t context)
{
    const struct definitions *definitions = frames->definitions;
    frames->chain.count = 0;
    while (context != ID_NONE && !is_open(frames, enclosing, context_name(definitions, context)) &&
           !is_outlined(frames, enclosing, context_name(definitions, context))) {
        TABLE_PUSH(&frames->chain, context);
        context = definitions->contexts.at[context].parent;
    }
    uint32_t frame = enclosing;
    while (frames->chain.count) {
        const uint32_t callee = frames->chain.at[--frames->chain.count];
        frame = child_frame(frames, frame, context_name(definitions, callee), line_in(definitions, context));
        context = callee;
    }
    return frame;
}

uint32_t find_frame(struct frames *frames, uint32_t enclosing, uint32_t context, uint32_t region_id)
{
    const uint32_t entry = intern(&frames->entries, (uint32_t[]){enclosing, context, region_id}, 3);
    if (entry < frames->entered.count)
        return frames->entered.at[entry];

    const struct region *region = &frames->definitions->regions.at[region_id];
    /* An instrumented function is on the stack when its Enter is recorded. */
    if (context != ID_NONE && region->paradigm == OTF2_PARADIGM_COMPILER &&
        context_name(frames->definitions, context) == region->name)
        context = frames->definitions->contexts.at[context].parent;
    struct source_line source = line_in(frames->definitions, context);
    if (context == ID_NONE && region->role == ROLE_USER)
        source = source_or_none(region->file, region->line);
    const uint32_t id = child_frame(frames, splice(frames, enclosing, context), region->name, source);
    struct frame *frame = &frames->all.at[id];
    frame->unwound = context != ID_NONE;
    frame->activity = activity_intern(
        frames->activities, (struct activity){.kind = region->role == ROLE_USER     ? ACTIVITY_REGION
                                                      : region->role == ROLE_OPENMP ? ACTIVITY_OPENMP
                                                      : region->role >= ROLE_DEVICE ? ACTIVITY_DEVICE_CALL
                                                                                    : ACTIVITY_CALL,
                                              .role = region->role,
                                              .path = frame->path,
                                              .source = source});
    TABLE_PUSH(&frames->entered, id);
    return id;
}

/* Named by the two frames' common caller, and the lines in it that lead to each. */
static uint32_t activity_between(struct frames *frames, uint32_t previous, uint32_t next)
{
    const struct frame *from = &frames->all.at[previous == ROOT_FRAME ? next : previous];
    const struct frame *to = &frames->all.at[next == ROOT_FRAME ? previous : next];
    while (from->parent != to->parent) {
        if (from->depth >= to->depth)
            from = &frames->all.at[from->parent];
        else
            to = &frames->all.at[to->parent];
    }
    const struct source_line none = {0};
    return activity_intern(frames->activities,
                           (struct activity){.kind = ACTIVITY_BETWEEN,
                                             .path = frames->all.at[from->parent].path,
                                             .source = previous == ROOT_FRAME ? none : from->source,
                                             .source_end = next == ROOT_FRAME ? none : to->source,
                                             .after = frame_name(frames, previous),
                                             .before = frame_name(frames, next)});
}

uint32_t find_gap(struct frames *frames, uint32_t previous, uint32_t next)
{
    uint32_t activity = id_map_get(&frames->gaps, id_pair(previous, next));
    if (activity == ID_NONE) {
        activity = activity_between(frames, previous, next);
        require_memory(id_map_put(&frames->gaps, id_pair(previous, next), activity));
    }
    return activity;
}

uint32_t idle_activity(struct frames *frames, uint32_t next)
{
    const uint64_t key = id_pair(ID_NONE, next);
    if (id_map_get(&frames->gaps, key) == ID_NONE) {
        const struct frame *team = &frames->all.at[next];
        const struct activity idle = {.kind = ACTIVITY_IDLE,
                                      .path =
                                          path_intern(frames->activities, frames->all.at[team->parent].path,
                                                      frames->definitions->idle_name),
                                      .source = team->source};
        require_memory(id_map_put(&frames->gaps, key, activity_intern(frames->activities, idle)));
    }
    return id_map_get(&frames->gaps, key);
}

/* The C library's own functions have lines too, where its debug information is installed. */
static struct source_line innermost_own_line(const struct definitions *definitions, uint32_t context)
{
    for (; context != ID_NONE; context = definitions->contexts.at[context].parent) {
        const char *name = text_of(definitions, context_name(definitions, context));
        if (line_in(definitions, context).line && *name != '_')
            break;
    }
    return line_in(definitions, context);
}

uint32_t context_activity(struct frames *frames, uint32_t enclosing, uint32_t context)
{
    const uint32_t frame = splice(frames, enclosing, context);
    return activity_intern(frames->activities,
                           (struct activity){.kind = ACTIVITY_REGION,
                                             .path = frames->all.at[frame].path,
                                             .source = innermost_own_line(frames->definitions, context)});
}
