#include "analyzer/source/definitions.h"

#include "analyzer/source/definition_records.h"
#include "analyzer/support/parallel.h"
#include "analyzer/support/sort.h"
#include "common/symbols/demangle.h"

#include <otf2/OTF2_Definitions.h>

enum { SMALL_IDS = 1 << 20 };

void id_index_put(struct id_index *index, uint64_t id, uint32_t value)
{
    if (id >= SMALL_IDS) {
        require_memory(id_map_put(&index->large, id, value));
        return;
    }
    TABLE_RESERVE(&index->small, id + 1);
    if (id >= index->small.count)
        index->small.count = id + 1;
    index->small.at[id] = value + 1;
}

void id_index_free(struct id_index *index)
{
    TABLE_FREE(&index->small);
    id_map_free(&index->large);
}

#define NAME_OF_ATTRIBUTE(id, name, type) name,
#define NAME_OF(id, name) name,
static const char *const attribute_names[] = {TARRY_ATTRIBUTES(NAME_OF_ATTRIBUTE) NULL};
static const char *const note_names[] = {TARRY_NOTES(NAME_OF) NULL};
static const char *const property_names[] = {TARRY_RANK_PROPERTIES(NAME_OF) NULL};

static uint32_t name_index(const struct definitions *definitions, const struct definition_records *records,
                           const struct definition_record *record, const char *const *names)
{
    const char *name = text_of(definitions, definition_text(records, record->fields[FIELD_NAME]));
    for (uint32_t i = 0; names[i]; i++)
        if (strcmp(names[i], name) == 0)
            return i;
    return ID_NONE;
}

static enum construct construct_named(const char *text)
{
#define NAME_OF_CONSTRUCT(id, name, role) [OMP_##id] = (name),
    static const char *const names[] = {OPENMP_CONSTRUCTS(NAME_OF_CONSTRUCT)};
    enum construct construct = CONSTRUCT_COUNT - 1;
    while (construct != OMP_NONE && strcmp(names[construct], text) != 0)
        construct--;
    return construct;
}

static void resolve_strings(struct definitions *definitions, const struct id_index *strings)
{
    for (size_t id = 0; id < strings->small.count; id++)
        id_index_put(&definitions->ids[SPACE_STRING], id, id_index_get(strings, id));
    for (const struct id_slot *slot = strings->large.slots;
         slot && slot < strings->large.slots + strings->large.capacity; slot++)
        if (slot->used)
            id_index_put(&definitions->ids[SPACE_STRING], slot->key, slot->value);
}

static uint32_t add_string(struct definitions *definitions, const char *text)
{
    const uint32_t string = string_table_add(&definitions->strings, text);
    require_memory(string != ID_NONE);
    return string;
}

static bool is_device_paradigm(uint32_t paradigm)
{
    return paradigm == OTF2_PARADIGM_CUDA || paradigm == OTF2_PARADIGM_OPENCL ||
           paradigm == OTF2_PARADIGM_HIP;
}

/* The role holds on a thread. On a stream, the region is a kernel. */
static void resolve_device_region(struct definitions *definitions, struct region *region)
{
    const char *name = text_of(definitions, region->name);
    region->role = region->otf2_role == OTF2_REGION_ROLE_ARTIFICIAL ? ROLE_USER : device_role_of(name);
    if (strncmp(name, "_Z", 2) != 0)
        return;
    char *readable = demangle(name);
    require_memory(readable != NULL);
    region->name = add_string(definitions, readable);
    free(readable);
}

static void resolve_regions(struct definitions *definitions, const struct definition_records *records)
{
    TABLE_EACH (record, &records->of[DEFINES_REGION]) {
        struct region region = {.name = definition_text(records, record->fields[FIELD_NAME]),
                                .file = definition_text(records, record->fields[REGION_FILE]),
                                .line = record->fields[REGION_LINE],
                                .otf2_role = (uint8_t)record->fields[REGION_ROLE],
                                .paradigm = (uint8_t)record->fields[REGION_PARADIGM],
                                .is_phase = record->fields[REGION_FLAGS] & OTF2_REGION_FLAG_PHASE};
        /* A function that the compiler instrumented is the user's, even one named mpi_setup. */
        if (region.paradigm != OTF2_PARADIGM_COMPILER &&
            !(definitions->ours && region.paradigm == OTF2_PARADIGM_USER))
            region.role = call_role_of(text_of(definitions, region.name));
        if ((region.role == ROLE_OTHER || region.role == ROLE_QUERY) &&
            region.paradigm != OTF2_PARADIGM_MPI && region.line)
            region.role = ROLE_USER;
        if (definitions->ours && region.paradigm == OTF2_PARADIGM_OPENMP)
            region.construct = construct_named(text_of(definitions, region.name));
        if (is_device_paradigm(region.paradigm) ||
            (definitions->ours && region.paradigm == OTF2_PARADIGM_OPENMP && region.construct == OMP_NONE))
            resolve_device_region(definitions, &region);
        if (region.construct == OMP_PARALLEL)
            definitions->team_name = region.name;
        if (region.construct > OMP_TASK)
            region.role = ROLE_OPENMP;
        id_index_put(&definitions->ids[SPACE_REGION], record->id, (uint32_t)definitions->regions.count);
        TABLE_PUSH(&definitions->regions, region);
    }
}

static void resolve_contexts(struct definitions *definitions, const struct definition_records *records)
{
    struct id_index *ids = &definitions->ids[SPACE_CONTEXT];
    TABLE_EACH (record, &records->of[DEFINES_CONTEXT]) {
        struct context context = {
            .region = id_index_get(&definitions->ids[SPACE_REGION], record->fields[CONTEXT_REGION]),
            .parent = id_index_get(ids, record->fields[CONTEXT_PARENT])};
        const struct definition_record *source =
            definition_find(records, DEFINES_SOURCE_LINE, record->fields[CONTEXT_SOURCE]);
        if (source) {
            context.file = definition_text(records, source->fields[SOURCE_FILE]);
            context.line = source->fields[SOURCE_LINE];
        }
        if (context.region == ID_NONE)
            continue;
        id_index_put(ids, record->id, (uint32_t)definitions->contexts.count);
        TABLE_PUSH(&definitions->contexts, context);
    }
}

static struct context *context_of(struct definitions *definitions, const struct definition_record *record)
{
    const uint32_t index = id_index_get(&definitions->ids[SPACE_CONTEXT], record->id);
    return index == ID_NONE ? NULL : &definitions->contexts.at[index];
}

static void resolve_places(struct definitions *definitions, const struct definition_records *records)
{
    TABLE_EACH (record, &records->of[DEFINES_PLACE]) {
        struct context *context = context_of(definitions, record);
        if (!context)
            continue;
        context->module = definition_text(records, record->fields[PLACE_MODULE]);
        context->address = id_pair(record->fields[VALUE_HIGH], record->fields[VALUE_LOW]);
        context->caller_only = record->fields[PLACE_CALLER_ONLY];
    }
    TABLE_EACH (record, &records->of[DEFINES_CONTEXT_PROPERTY]) {
        struct context *context = context_of(definitions, record);
        const char *name = text_of(definitions, definition_text(records, record->fields[FIELD_NAME]));
        if (context && strcmp(name, MODULE_PROPERTY) == 0)
            context->module = definition_text(records, record->fields[VALUE_LOW]);
        else if (context && strcmp(name, ADDRESS_PROPERTY) == 0)
            context->address = id_pair(record->fields[VALUE_HIGH], record->fields[VALUE_LOW]);
        else if (context && strcmp(name, CALLER_ONLY_PROPERTY) == 0)
            context->caller_only = record->fields[VALUE_LOW];
    }
}

static bool is_mpi_group(const struct definition_record *group, uint32_t type)
{
    return group->fields[GROUP_TYPE] == type && group->fields[GROUP_PARADIGM] == OTF2_PARADIGM_MPI;
}

static uint64_t rank_of_location(const void *location, const void *context)
{
    (void)context;
    return ((const struct location *)location)->rank;
}

static void add_rank(struct definitions *definitions, const struct definition_records *records, uint64_t id,
                     struct id_map *rank_of_process)
{
    const struct definition_record *location = definition_find(records, DEFINES_LOCATION, id);
    const uint32_t process_id = location ? location->fields[LOCATION_PROCESS] : ID_NONE;
    const struct definition_record *process = definition_find(records, DEFINES_PROCESS, process_id);
    const struct definition_record *node =
        process ? definition_find(records, DEFINES_SYSTEM_NODE, process->fields[PROCESS_NODE]) : NULL;
    const uint32_t rank = (uint32_t)definitions->ranks.count;
    if (location)
        require_memory(id_map_put(rank_of_process, process_id, rank));
    TABLE_PUSH(&definitions->ranks,
               (struct rank){.host = node ? definition_text(records, node->fields[FIELD_NAME]) : NO_TEXT});
    TABLE_PUSH(&definitions->locations, (struct location){id, rank, LOCATION_MAIN_THREAD, NO_TEXT});
}

static void resolve_properties(struct definitions *definitions, const struct definition_records *records,
                               const struct id_map *rank_of_process)
{
    TABLE_EACH (record, &records->of[DEFINES_PROCESS_PROPERTY]) {
        const uint32_t rank = id_map_get(rank_of_process, record->id);
        const uint32_t property = name_index(definitions, records, record, property_names);
        const uint32_t value = definition_text(records, record->fields[PROCESS_PROPERTY_VALUE]);
        if (rank != ID_NONE && property == PROPERTY_WARNING)
            TABLE_PUSH(&definitions->warnings, (struct rank_warning){rank, value});
        else if (rank != ID_NONE && property != ID_NONE)
            definitions->ranks.at[rank].properties[property] = value;
    }
}

/* Since OTF2 3, a device may be a group of its own, which names the process that created it. */
static void add_streams(struct definitions *definitions, const struct definition_records *records,
                        const struct id_map *rank_of_process, struct id_map *listed)
{
    TABLE_EACH (location, &records->of[DEFINES_LOCATION]) {
        if (location->fields[LOCATION_TYPE] != OTF2_LOCATION_TYPE_ACCELERATOR_STREAM ||
            id_map_get(listed, location->id) != ID_NONE)
            continue;
        const struct definition_record *group =
            definition_find(records, DEFINES_PROCESS, location->fields[LOCATION_PROCESS]);
        uint32_t rank = id_map_get(rank_of_process, location->fields[LOCATION_PROCESS]);
        if (rank == ID_NONE && group)
            rank = id_map_get(rank_of_process, group->fields[PROCESS_CREATOR]);
        definitions->has_other_paradigms |= rank == ID_NONE;
        if (rank == ID_NONE)
            continue;
        require_memory(id_map_put(listed, location->id, rank));
        TABLE_PUSH(&definitions->locations,
                   (struct location){location->id, rank, LOCATION_STREAM,
                                     definition_text(records, location->fields[FIELD_NAME])});
        definitions->stream_count++;
    }
}

/* Without MPI, a trace of a device is still worth a look: each process is a rank. */
static void add_processes_of_devices(struct definitions *definitions,
                                     const struct definition_records *records, struct id_map *rank_of_process,
                                     struct id_map *listed)
{
    bool has_stream = false;
    TABLE_EACH (location, &records->of[DEFINES_LOCATION])
        has_stream |= location->fields[LOCATION_TYPE] == OTF2_LOCATION_TYPE_ACCELERATOR_STREAM;
    TABLE_EACH (location, &records->of[DEFINES_LOCATION])
        if (has_stream && location->fields[LOCATION_TYPE] == OTF2_LOCATION_TYPE_CPU_THREAD &&
            id_map_get(rank_of_process, location->fields[LOCATION_PROCESS]) == ID_NONE &&
            id_map_get(listed, location->id) == ID_NONE) {
            add_rank(definitions, records, location->id, rank_of_process);
            require_memory(id_map_put(listed, location->id, 0));
        }
}

/* The MPI group of locations gives each rank's main thread; other threads share its process. */
static void resolve_ranks(struct definitions *definitions, const struct definition_records *records)
{
    struct id_map rank_of_process = {0};
    struct id_map listed = {0};
    TABLE_EACH (group, &records->of[DEFINES_GROUP]) {
        if (!is_mpi_group(group, OTF2_GROUP_TYPE_COMM_LOCATIONS) || definitions->ranks.count)
            continue;
        for (uint32_t i = 0; i < group->fields[GROUP_SIZE] && i < MAX_LOCATIONS; i++) {
            const uint64_t id = records->members.at[group->fields[GROUP_FIRST] + i];
            const bool repeated = id_map_get(&listed, id) != ID_NONE;
            add_rank(definitions, records, repeated ? OTF2_UNDEFINED_LOCATION : id, &rank_of_process);
            require_memory(id_map_put(&listed, id, i));
        }
    }
    if (!definitions->ranks.count)
        add_processes_of_devices(definitions, records, &rank_of_process, &listed);
    TABLE_EACH (location, &records->of[DEFINES_LOCATION]) {
        const uint32_t rank = id_map_get(&rank_of_process, location->fields[LOCATION_PROCESS]);
        if (rank == ID_NONE || location->fields[LOCATION_TYPE] != OTF2_LOCATION_TYPE_CPU_THREAD ||
            id_map_get(&listed, location->id) != ID_NONE)
            continue;
        require_memory(id_map_put(&listed, location->id, rank));
        TABLE_PUSH(&definitions->locations,
                   (struct location){location->id, rank, LOCATION_OTHER_THREAD, NO_TEXT});
    }
    add_streams(definitions, records, &rank_of_process, &listed);
    SORT(definitions->locations.at, definitions->locations.count, rank_of_location, NULL);
    for (uint32_t i = 0; i < definitions->locations.count; i++) {
        struct rank *rank = &definitions->ranks.at[definitions->locations.at[i].rank];
        if (!rank->end_location)
            rank->first_location = i;
        rank->end_location = i + 1;
        if (definitions->locations.at[i].kind != LOCATION_STREAM)
            rank->first_stream = i + 1;
    }
    resolve_properties(definitions, records, &rank_of_process);
    SORT(definitions->warnings.at, definitions->warnings.count, leading_u32, NULL);
    id_map_free(&rank_of_process);
    id_map_free(&listed);
}

/* Group 0 is the world. A group that names a rank that does not exist stays undefined. */
static void resolve_groups(struct definitions *definitions, const struct definition_records *records)
{
    for (uint32_t rank = 0; rank < definitions->ranks.count; rank++)
        TABLE_PUSH(&definitions->members, rank);
    TABLE_PUSH(&definitions->groups, (struct group){.size = (uint32_t)definitions->ranks.count});

    TABLE_EACH (record, &records->of[DEFINES_GROUP]) {
        struct group group = {.first = definitions->members.count,
                              .self = is_mpi_group(record, OTF2_GROUP_TYPE_COMM_SELF),
                              .world_peers = record->fields[GROUP_FLAGS] & OTF2_GROUP_FLAG_GLOBAL_MEMBERS};
        if (!group.self && !is_mpi_group(record, OTF2_GROUP_TYPE_COMM_GROUP))
            continue;
        bool valid = true;
        group.size = group.self ? 1 : record->fields[GROUP_SIZE];
        for (uint32_t i = 0; !group.self && valid && i < group.size; i++) {
            const uint64_t member = records->members.at[record->fields[GROUP_FIRST] + i];
            valid = member < definitions->ranks.count;
            TABLE_PUSH(&definitions->members, (uint32_t)member);
        }
        if (!valid)
            continue;
        id_index_put(&definitions->ids[SPACE_GROUP], record->id, (uint32_t)definitions->groups.count);
        TABLE_PUSH(&definitions->groups, group);
    }
}

static void add_scope(struct definitions *definitions, enum id_space space, uint64_t id, struct scope scope)
{
    id_index_put(&definitions->ids[space], id, (uint32_t)definitions->scopes.count);
    TABLE_PUSH(&definitions->scopes, scope);
}

static void resolve_comms(struct definitions *definitions, const struct definition_records *records,
                          enum definition_type type)
{
    const struct id_index *groups = &definitions->ids[SPACE_GROUP];
    const bool inter = type == DEFINES_INTER_COMM;
    TABLE_EACH (record, &records->of[type]) {
        const struct scope scope = {
            .groups = {id_index_get(groups, record->fields[COMM_GROUP]),
                       inter ? id_index_get(groups, record->fields[COMM_REMOTE_GROUP]) : ID_NONE},
            .name = definition_text(records, record->fields[FIELD_NAME])};
        if (scope.groups[0] == ID_NONE || (inter && scope.groups[1] == ID_NONE))
            continue;
        if (!inter ||
            !(definitions->groups.at[scope.groups[0]].self || definitions->groups.at[scope.groups[1]].self))
            add_scope(definitions, SPACE_COMM, record->id, scope);
    }
}

static uint32_t paradigm_of_comm(const struct definition_records *records, uint32_t comm_id)
{
    const struct definition_record *comm = definition_find(records, DEFINES_COMM, comm_id);
    const struct definition_record *group =
        comm ? definition_find(records, DEFINES_GROUP, comm->fields[COMM_GROUP]) : NULL;
    return group ? group->fields[GROUP_PARADIGM] : OTF2_PARADIGM_MPI;
}

static void resolve_scopes(struct definitions *definitions, const struct definition_records *records)
{
    TABLE_PUSH(&definitions->scopes, (struct scope){.groups = {0, ID_NONE}});
    resolve_comms(definitions, records, DEFINES_COMM);
    resolve_comms(definitions, records, DEFINES_INTER_COMM);
    TABLE_EACH (record, &records->of[DEFINES_WINDOW]) {
        const uint32_t comm = id_index_get(&definitions->ids[SPACE_COMM], record->fields[WINDOW_COMM]);
        const uint32_t paradigm = paradigm_of_comm(records, record->fields[WINDOW_COMM]);
        if (comm != ID_NONE) {
            add_scope(definitions, SPACE_WINDOW, record->id,
                      (struct scope){.groups = {definitions->scopes.at[comm].groups[0], ID_NONE},
                                     .name = definition_text(records, record->fields[FIELD_NAME]),
                                     .is_window = true});
        } else if (paradigm != OTF2_PARADIGM_MPI) {
            id_index_put(&definitions->ids[SPACE_WINDOW], record->id, WINDOW_OUTSIDE_MPI);
            definitions->has_other_paradigms |=
                !definitions->ours && !is_device_paradigm(paradigm) &&
                (paradigm == OTF2_PARADIGM_SHMEM || !definitions->stream_count);
        }
    }
}

static uint32_t attribute_named(const struct definitions *definitions,
                                const struct definition_records *records,
                                const struct definition_record *record)
{
    static const char *const streams[] = {"CUDA_STREAM_REF", "OPENCL_QUEUE_REF", NULL};
    return name_index(definitions, records, record, streams) != ID_NONE
               ? SCOREP_STREAM
               : name_index(definitions, records, record, attribute_names);
}

bool definitions_resolve(struct definitions *definitions, const struct definition_records *records,
                         const char *file)
{
    resolve_ranks(definitions, records);
    if (definitions->fault && (!definitions->ranks.count || !definitions->ticks_per_second))
        return fail_later("the definition file %s %s", file, definitions->fault);
    if (!definitions->ranks.count)
        return fail_later("nothing to analyze: %s defines no MPI ranks", file);
    if (!definitions->ticks_per_second)
        return fail_later("%s does not give the clock's resolution", file);

    definitions->idle_name = add_string(definitions, "omp idle");
    definitions->stream_idle_name = add_string(definitions, "device idle");
    definitions->copy_names[false] = add_string(definitions, "copy to device");
    definitions->copy_names[true] = add_string(definitions, "copy to host");
    resolve_strings(definitions, &records->by_id[DEFINES_STRING]);
    resolve_regions(definitions, records);
    resolve_contexts(definitions, records);
    resolve_places(definitions, records);
    resolve_groups(definitions, records);
    resolve_metrics(definitions, records);
    resolve_scopes(definitions, records);
    TABLE_EACH (record, &records->of[DEFINES_ATTRIBUTE])
        id_index_put(&definitions->ids[SPACE_ATTRIBUTE], record->id,
                     attribute_named(definitions, records, record));
    TABLE_EACH (record, &records->of[DEFINES_PARAMETER])
        id_index_put(&definitions->ids[SPACE_PARAMETER], record->id,
                     name_index(definitions, records, record, note_names));
    return true;
}

void global_definitions_free(struct definitions *definitions)
{
    string_table_free(&definitions->strings);
    TABLE_FREE(&definitions->regions);
    TABLE_FREE(&definitions->contexts);
    TABLE_FREE(&definitions->groups);
    TABLE_FREE(&definitions->members);
    TABLE_FREE(&definitions->scopes);
    TABLE_FREE(&definitions->locations);
    TABLE_FREE(&definitions->ranks);
    TABLE_FREE(&definitions->warnings);
    TABLE_FREE(&definitions->symbol_warnings);
    TABLE_FREE(&definitions->counters);
    TABLE_FREE(&definitions->metrics);
    for (size_t space = 0; space < SPACE_COUNT; space++)
        id_index_free(&definitions->ids[space]);
}
