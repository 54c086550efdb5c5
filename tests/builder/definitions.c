/* Collects definitions while the events are written, and writes them at the end. */
#include "tests/builder/state.h"

#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DEFINE(record, ...) MUST(OTF2_GlobalDefWriter_Write##record(writer, __VA_ARGS__) == OTF2_SUCCESS)

#define ATTRIBUTE_ROW(id, name, type) {name, type},
#define NAME_ROW(id, name) name,
static const struct {
    const char *name;
    OTF2_Type type;
} attributes[] = {TARRY_ATTRIBUTES(ATTRIBUTE_ROW)};
static const char *const note_names[] = {TARRY_NOTES(NAME_ROW)};
static const char *const property_names[] = {TARRY_RANK_PROPERTIES(NAME_ROW)};

static uint32_t intern(struct string_table *table, const char *text)
{
    const uint32_t id = string_table_add(table, text);
    MUST(id != ID_NONE);
    return id;
}

OTF2_StringRef define_string(const char *text)
{
    return intern(&builder.strings, text);
}

OTF2_RegionRef define_region(const char *name)
{
    return intern(&builder.regions, name);
}

uint32_t define_group(const int *ranks, size_t count)
{
    const struct built_group group = {calloc(count + 1, sizeof(uint64_t)), (uint32_t)count};
    MUST(group.members && VECTOR_PUSH(&builder.groups, group));
    for (size_t i = 0; i < count; i++)
        group.members[i] = (uint64_t)ranks[i];
    return (uint32_t)builder.groups.count - 1;
}

uint32_t define_intercomm(uint32_t group_a, uint32_t group_b)
{
    MUST(VECTOR_PUSH(&builder.comms, (struct built_comm){group_a, group_b}));
    return (uint32_t)builder.comms.count - 1;
}

uint32_t define_comm(uint32_t group)
{
    return define_intercomm(group, 0);
}

uint32_t define_window(uint32_t comm)
{
    MUST(VECTOR_PUSH(&builder.windows, comm));
    return (uint32_t)builder.windows.count - 1;
}

static struct built_context parse_frame(const char *frame, uint32_t parent)
{
    char name[256], file[sizeof name + 16];
    const int length = (int)strcspn(frame, ":/");
    snprintf(name, sizeof name, "%.*s", length, frame);
    snprintf(file, sizeof file, "/src/%s.c", name);
    const uint32_t line = frame[length] == ':' ? (uint32_t)atoi(frame + length + 1) : 0;
    return (struct built_context){define_region(name), define_string(file), line, parent};
}

OTF2_CallingContextRef define_callpath(const char *path)
{
    uint32_t context = OTF2_UNDEFINED_CALLING_CONTEXT;
    for (const char *frame = path;;) {
        const char *end = strchrnul(frame, '/');
        const uint32_t parent = context;
        context = string_table_add_bytes(&builder.paths, path, (size_t)(end - path));
        if (context == builder.contexts.count)
            MUST(VECTOR_PUSH(&builder.contexts, parse_frame(frame, parent)));
        if (!*end)
            return context;
        frame = end + 1;
    }
}

void set_host(const char *name)
{
    builder.ranks[current_location()->rank].host = define_string(name);
}

void set_property(enum tarry_rank_property property, const char *value)
{
    const struct built_property entry = {current_location()->rank, define_string(property_names[property]),
                                         define_string(value)};
    MUST(VECTOR_PUSH(&builder.properties, entry));
}

void with_definitions(void (*write)(OTF2_GlobalDefWriter *))
{
    builder.more_definitions = write;
}

/* Strings must precede their uses, so every one that the functions below look up is added first. */
static void write_strings(OTF2_GlobalDefWriter *writer)
{
    define_string("MPI_COMM_WORLD");
    define_string("GPU");
    define_string("CUDA_STREAM_REF");
    for (uint32_t id = 0; id < builder.regions.strings.count; id++)
        define_string(string_table_text(&builder.regions, id));
    for (int id = 0; id < ATTRIBUTE_COUNT; id++)
        define_string(attributes[id].name);
    for (int id = 0; id < NOTE_COUNT; id++)
        define_string(note_names[id]);
    for (uint32_t id = 0; id < builder.strings.strings.count; id++)
        DEFINE(String, id, string_table_text(&builder.strings, id));
}

static void write_code(OTF2_GlobalDefWriter *writer)
{
    for (uint32_t id = 0; id < builder.regions.strings.count; id++) {
        const char *text = string_table_text(&builder.regions, id);
        const OTF2_StringRef name = define_string(text);
        const OTF2_Paradigm paradigm =
            strncmp(text, "MPI_", 4) == 0 || strncmp(text, "MPIX_", 5) == 0 ? OTF2_PARADIGM_MPI
            : strncmp(text, "omp", 3) == 0                                  ? OTF2_PARADIGM_OPENMP
            : fnmatch("cl[A-Z]*", text, 0) == 0                             ? OTF2_PARADIGM_OPENCL
            : fnmatch("cu?(da)[A-Z]*", text, FNM_EXTMATCH) == 0             ? OTF2_PARADIGM_CUDA
                                                                            : OTF2_PARADIGM_USER;
        DEFINE(Region, id, name, name, 0, OTF2_REGION_ROLE_FUNCTION, paradigm, 0, 0, 0, 0);
    }
    for (uint32_t id = 0; id < builder.contexts.count; id++) {
        const struct built_context *context = &builder.contexts.at[id];
        DEFINE(SourceCodeLocation, id, context->file, context->line);
        DEFINE(CallingContext, id, context->region, context->line ? id : OTF2_UNDEFINED_SOURCE_CODE_LOCATION,
               context->parent);
    }
}

static void write_system(OTF2_GlobalDefWriter *writer)
{
    struct id_map nodes = {0};
    DEFINE(SystemTreeNode, 0, 0, 0, OTF2_UNDEFINED_SYSTEM_TREE_NODE);
    for (int rank = 0; rank < builder.options.ranks; rank++) {
        const OTF2_StringRef host = builder.ranks[rank].host;
        if (id_map_get(&nodes, host) == ID_NONE) {
            MUST(id_map_put(&nodes, host, (uint32_t)nodes.count + 1));
            DEFINE(SystemTreeNode, (uint32_t)nodes.count, host, 0, 0);
        }
        DEFINE(LocationGroup, (uint32_t)rank, 0, OTF2_LOCATION_GROUP_TYPE_PROCESS, id_map_get(&nodes, host),
               OTF2_UNDEFINED_LOCATION_GROUP);
    }
    id_map_free(&nodes);
    for (size_t i = 0; i < builder.locations.count; i++) {
        const struct built_location *location = &builder.locations.at[i];
        DEFINE(Location, location_id(location), location->is_stream ? define_string("GPU") : 0,
               location->is_stream ? OTF2_LOCATION_TYPE_ACCELERATOR_STREAM : OTF2_LOCATION_TYPE_CPU_THREAD,
               location->events, (uint32_t)location->rank);
    }
    for (size_t i = 0; i < builder.properties.count; i++) {
        const struct built_property *property = &builder.properties.at[i];
        DEFINE(LocationGroupProperty, (uint32_t)property->rank, property->name, OTF2_TYPE_STRING,
               (OTF2_AttributeValue){.stringRef = property->value});
    }
}

static void write_communicators(OTF2_GlobalDefWriter *writer)
{
    const struct built_group *world = &builder.groups.at[1];
    DEFINE(Group, 0, 0, OTF2_GROUP_TYPE_COMM_LOCATIONS, OTF2_PARADIGM_MPI, 0, world->count, world->members);
    for (uint32_t id = 0; id < builder.groups.count; id++)
        DEFINE(Group, group_id(id), 0, OTF2_GROUP_TYPE_COMM_GROUP, OTF2_PARADIGM_MPI, 0,
               builder.groups.at[id].count, builder.groups.at[id].members);
    for (uint32_t id = 0; id < builder.comms.count; id++) {
        const struct built_comm *comm = &builder.comms.at[id];
        if (comm->remote_group)
            DEFINE(InterComm, id, 0, group_id(comm->group), group_id(comm->remote_group), 0,
                   OTF2_COMM_FLAG_NONE);
        else
            DEFINE(Comm, id, id ? 0 : define_string("MPI_COMM_WORLD"), group_id(comm->group),
                   id ? 0 : OTF2_UNDEFINED_COMM, OTF2_COMM_FLAG_NONE);
    }
    for (uint32_t id = 0; id < builder.windows.count; id++)
        DEFINE(RmaWin, id, 0, builder.windows.at[id], OTF2_RMA_WIN_FLAG_NONE);
}

static void write_device(OTF2_GlobalDefWriter *writer)
{
    DEFINE(Group, DEVICE_WINDOW, 0, OTF2_GROUP_TYPE_COMM_GROUP, OTF2_PARADIGM_CUDA, 0, 0, NULL);
    DEFINE(Comm, DEVICE_WINDOW, 0, DEVICE_WINDOW, OTF2_UNDEFINED_COMM, OTF2_COMM_FLAG_NONE);
    DEFINE(RmaWin, DEVICE_WINDOW, 0, DEVICE_WINDOW, OTF2_RMA_WIN_FLAG_NONE);
    DEFINE(Attribute, STREAM_ATTRIBUTE, define_string("CUDA_STREAM_REF"), 0, OTF2_TYPE_LOCATION);
}

void write_definitions(void)
{
    OTF2_GlobalDefWriter *writer = OTF2_Archive_GetGlobalDefWriter(builder.archive);
    DEFINE(ClockProperties, 1000000000, 0, ticks(builder.latest), OTF2_UNDEFINED_TIMESTAMP);
    write_strings(writer);
    write_system(writer);
    write_code(writer);
    write_communicators(writer);
    for (uint32_t id = 0; id < ATTRIBUTE_COUNT && !builder.options.foreign; id++)
        DEFINE(Attribute, id, define_string(attributes[id].name), 0, attributes[id].type);
    for (uint32_t id = 0; id < NOTE_COUNT && !builder.options.foreign; id++)
        DEFINE(Parameter, id, define_string(note_names[id]), OTF2_PARAMETER_TYPE_UINT64);
    if (builder.has_streams)
        write_device(writer);
    if (builder.more_definitions)
        builder.more_definitions(writer);
}
