#include "common/otf2/global_definitions.h"

#include "common/archive_names.h"

#include <stdlib.h>

enum { MACHINE_NODE = 0, LOCATIONS_GROUP = 0, MPI_IO_PARADIGM = 0 };

#define ATTRIBUTE_ROW(id, name, type) {name, type},
static const struct {
    const char *name;
    OTF2_Type type;
} attributes[] = {TARRY_ATTRIBUTES(ATTRIBUTE_ROW)};

#define NOTE_NAME(id, name) name,
static const char *const notes[] = {TARRY_NOTES(NOTE_NAME)};

struct writing {
    OTF2_GlobalDefWriter *writer;
    struct definition_table *table;
    uint64_t *members;
    OTF2_StringRef empty;
};

void add_fixed_names(struct definition_table *table)
{
    static const char *const words[] = {"",     "MPI",           "MPI-IO",         "machine",
                                        "node", MODULE_PROPERTY, ADDRESS_PROPERTY, CALLER_ONLY_PROPERTY};
    for (size_t i = 0; i < sizeof words / sizeof *words; i++)
        definitions_add_string(table, words[i]);
    for (size_t i = 0; i < ATTRIBUTE_COUNT; i++)
        definitions_add_string(table, attributes[i].name);
    for (size_t i = 0; i < NOTE_COUNT; i++)
        definitions_add_string(table, notes[i]);
}

static uint32_t otf2_id(const struct definition_table *table, uint32_t id)
{
    return id < table->otf2_ids.count ? table->otf2_ids.at[id] : OTF2_UNDEFINED_UINT32;
}

static OTF2_StringRef fixed_name(const struct writing *writing, const char *text)
{
    return otf2_id(writing->table, definitions_add_string(writing->table, text));
}

static void write_streams_group(const struct writing *writing, uint32_t id, OTF2_Paradigm paradigm)
{
    const struct definition_table *table = writing->table;
    VECTOR(uint64_t) streams = {0};
    for (uint32_t other = 0; other < table->otf2_ids.count; other++) {
        const struct definition *location = definitions_get(table, other);
        if (location->kind == DEFINE_LOCATION && location->references[1] != ID_NONE &&
            definitions_get(table, location->references[1])->numbers[1] == paradigm &&
            !VECTOR_PUSH(&streams, otf2_location(location->numbers[0], location->numbers[1])))
            break; /* no record refers to its members */
    }
    OTF2_GlobalDefWriter_WriteGroup(writing->writer, otf2_id(table, id), writing->empty,
                                    OTF2_GROUP_TYPE_COMM_LOCATIONS, paradigm, OTF2_GROUP_FLAG_NONE,
                                    (uint32_t)streams.count, streams.at);
    free(streams.at);
}

static void write_group(const struct writing *writing, uint32_t id)
{
    size_t size;
    const struct rank_run *runs = definitions_bytes(writing->table, id, &size);
    const struct definition *group = definitions_get(writing->table, id);
    uint32_t count = 0;
    for (size_t i = 0; i < size / sizeof *runs; i++)
        for (uint32_t step = 0; step < runs[i].count; step++)
            writing->members[count++] = (uint32_t)(runs[i].first + step * runs[i].stride);
    OTF2_GlobalDefWriter_WriteGroup(writing->writer, otf2_id(writing->table, id), writing->empty,
                                    group_type(group), group_paradigm(group), OTF2_GROUP_FLAG_NONE, count,
                                    writing->members);
}

static bool is_of_mpi(const struct definition_table *table, const struct definition *window)
{
    const struct definition *comm = definitions_get(table, window->references[1]);
    return group_paradigm(definitions_get(table, comm->references[1])) == OTF2_PARADIGM_MPI;
}

static void write_place(const struct writing *writing, uint32_t context, OTF2_StringRef module,
                        const uint32_t *number)
{
    OTF2_GlobalDefWriter *writer = writing->writer;
    OTF2_GlobalDefWriter_WriteCallingContextProperty(writer, context, fixed_name(writing, MODULE_PROPERTY),
                                                     OTF2_TYPE_STRING,
                                                     (OTF2_AttributeValue){.stringRef = module});
    OTF2_GlobalDefWriter_WriteCallingContextProperty(
        writer, context, fixed_name(writing, ADDRESS_PROPERTY), OTF2_TYPE_UINT64,
        (OTF2_AttributeValue){.uint64 = id_pair(number[1], number[0])});
    if (number[2])
        OTF2_GlobalDefWriter_WriteCallingContextProperty(
            writer, context, fixed_name(writing, CALLER_ONLY_PROPERTY), OTF2_TYPE_UINT64,
            (OTF2_AttributeValue){.uint64 = 1});
}

static void write_definition(const struct writing *writing, uint32_t id)
{
    OTF2_GlobalDefWriter *writer = writing->writer;
    const struct definition *definition = definitions_get(writing->table, id);
    const uint32_t self = otf2_id(writing->table, id), *number = definition->numbers;
    uint32_t ref[DEFINITION_PARTS];
    for (size_t i = 0; i < DEFINITION_PARTS; i++)
        ref[i] = otf2_id(writing->table, definition->references[i]);
    size_t size;

    switch ((enum definition_kind)definition->kind) {
    case DEFINE_STRING:
        OTF2_GlobalDefWriter_WriteString(writer, self, definitions_bytes(writing->table, id, &size));
        break;
    case DEFINE_REGION:
        /* Scalasca knows MPI's functions by this file. */
        if (number[1] == OTF2_PARADIGM_MPI)
            ref[1] = fixed_name(writing, "MPI");
        OTF2_GlobalDefWriter_WriteRegion(writer, self, ref[0], ref[0], writing->empty, number[0], number[1],
                                         number[3], ref[1], number[2], 0);
        break;
    case DEFINE_GROUP:
        if (group_type(definition) == OTF2_GROUP_TYPE_COMM_LOCATIONS)
            write_streams_group(writing, id, group_paradigm(definition));
        else
            write_group(writing, id);
        break;
    case DEFINE_COMM:
        if (ref[2] == OTF2_UNDEFINED_GROUP)
            OTF2_GlobalDefWriter_WriteComm(writer, self, ref[0], ref[1], ref[3], OTF2_COMM_FLAG_NONE);
        else
            OTF2_GlobalDefWriter_WriteInterComm(writer, self, ref[0], ref[1], ref[2], ref[3],
                                                OTF2_COMM_FLAG_NONE);
        break;
    case DEFINE_WINDOW:
        OTF2_GlobalDefWriter_WriteRmaWin(writer, self, ref[0], ref[1],
                                         is_of_mpi(writing->table, definition)
                                             ? OTF2_RMA_WIN_FLAG_CREATE_DESTROY_EVENTS
                                             : OTF2_RMA_WIN_FLAG_NONE);
        break;
    case DEFINE_IO_FILE:
        OTF2_GlobalDefWriter_WriteIoRegularFile(writer, self, ref[0], MACHINE_NODE);
        break;
    case DEFINE_IO_HANDLE:
        OTF2_GlobalDefWriter_WriteIoHandle(writer, self, ref[0], ref[1], MPI_IO_PARADIGM,
                                           OTF2_IO_HANDLE_FLAG_NONE, ref[2], OTF2_UNDEFINED_IO_HANDLE);
        break;
    case DEFINE_SOURCE:
        OTF2_GlobalDefWriter_WriteSourceCodeLocation(writer, self, ref[0], number[0]);
        break;
    case DEFINE_CONTEXT:
        OTF2_GlobalDefWriter_WriteCallingContext(writer, self, ref[0], ref[1], ref[2]);
        if (ref[3] != OTF2_UNDEFINED_STRING)
            write_place(writing, self, ref[3], number);
        break;
    case DEFINE_HOST:
        OTF2_GlobalDefWriter_WriteSystemTreeNode(writer, self, ref[0], fixed_name(writing, "node"),
                                                 MACHINE_NODE);
        OTF2_GlobalDefWriter_WriteSystemTreeNodeDomain(writer, self, OTF2_SYSTEM_TREE_DOMAIN_SHARED_MEMORY);
        break;
    case DEFINE_RANK:
        OTF2_GlobalDefWriter_WriteLocationGroup(writer, number[0], ref[0], OTF2_LOCATION_GROUP_TYPE_PROCESS,
                                                ref[1], OTF2_UNDEFINED_LOCATION_GROUP);
        break;
    case DEFINE_LOCATION:
        OTF2_GlobalDefWriter_WriteLocation(writer, otf2_location(number[0], number[1]), ref[0],
                                           location_type(definition), id_pair(number[3], number[2]),
                                           number[0]);
        break;
    case DEFINE_PROPERTY:
        OTF2_GlobalDefWriter_WriteLocationGroupProperty(writer, number[0], ref[0], OTF2_TYPE_STRING,
                                                        (OTF2_AttributeValue){.stringRef = ref[1]});
        break;
    case DEFINE_COUNTER:
        OTF2_GlobalDefWriter_WriteMetricMember(
            writer, self, ref[0], writing->empty, number[0] ? OTF2_METRIC_TYPE_PAPI : OTF2_METRIC_TYPE_OTHER,
            OTF2_METRIC_ACCUMULATED_START, OTF2_TYPE_UINT64, OTF2_BASE_DECIMAL, 0, ref[1]);
        OTF2_GlobalDefWriter_WriteMetricClass(writer, self, 1, &self, OTF2_METRIC_SYNCHRONOUS,
                                              OTF2_RECORDER_KIND_CPU);
        break;
    case DEFINE_STACK:
    case DEFINE_STREAM:
    case DEFINITION_KIND_COUNT:
        break;
    }
}

/* The table's order puts each definition after those that it refers to. */
static void write_kinds(const struct writing *writing, unsigned kinds)
{
    for (uint32_t id = 0; id < writing->table->otf2_ids.count; id++)
        if (kinds & 1U << definitions_get(writing->table, id)->kind)
            write_definition(writing, id);
}

static void write_fixed(const struct writing *writing)
{
    OTF2_GlobalDefWriter *writer = writing->writer;
    const OTF2_StringRef machine = fixed_name(writing, "machine"), io = fixed_name(writing, "MPI-IO");
    OTF2_GlobalDefWriter_WriteParadigm(writer, OTF2_PARADIGM_MPI, fixed_name(writing, "MPI"),
                                       OTF2_PARADIGM_CLASS_PROCESS);
    OTF2_GlobalDefWriter_WriteIoParadigm(writer, MPI_IO_PARADIGM, io, io, OTF2_IO_PARADIGM_CLASS_PARALLEL,
                                         OTF2_IO_PARADIGM_FLAG_NONE, 0, NULL, NULL, NULL);
    OTF2_GlobalDefWriter_WriteSystemTreeNode(writer, MACHINE_NODE, machine, machine,
                                             OTF2_UNDEFINED_SYSTEM_TREE_NODE);
    for (uint32_t i = 0; i < ATTRIBUTE_COUNT; i++)
        OTF2_GlobalDefWriter_WriteAttribute(writer, i, fixed_name(writing, attributes[i].name),
                                            writing->empty, attributes[i].type);
    for (uint32_t i = 0; i < NOTE_COUNT; i++)
        OTF2_GlobalDefWriter_WriteParameter(writer, i, fixed_name(writing, notes[i]),
                                            OTF2_PARAMETER_TYPE_UINT64);
}

void write_global_definitions(OTF2_GlobalDefWriter *writer, struct definition_table *table,
                              const struct archive_clock *clock, uint32_t rank_count, uint64_t *members)
{
    const unsigned strings = 1U << DEFINE_STRING;
    const unsigned system = 1U << DEFINE_HOST | 1U << DEFINE_RANK | 1U << DEFINE_LOCATION;
    struct writing writing = {writer, table, members, 0};
    writing.empty = fixed_name(&writing, "");

    /* A tick on either side covers readers that round the clock offsets differently. */
    const uint64_t first = clock->first - (clock->first > 0);
    OTF2_GlobalDefWriter_WriteClockProperties(writer, (uint64_t)(clock->rate + 0.5), first,
                                              clock->last + 1 - first,
                                              clock->date ? clock->date : OTF2_UNDEFINED_TIMESTAMP);
    write_kinds(&writing, strings);
    write_fixed(&writing);
    write_kinds(&writing, system);
    for (uint32_t rank = 0; rank < rank_count; rank++)
        members[rank] = otf2_location(rank, 0);
    OTF2_GlobalDefWriter_WriteGroup(writer, LOCATIONS_GROUP, writing.empty, OTF2_GROUP_TYPE_COMM_LOCATIONS,
                                    OTF2_PARADIGM_MPI, OTF2_GROUP_FLAG_NONE, rank_count, members);
    write_kinds(&writing, ~(strings | system));
}
