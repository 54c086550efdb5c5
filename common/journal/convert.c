#include "common/journal/convert.h"

#include "common/files.h"
#include "common/journal/locations.h"
#include "common/journal/otf2_guard.h"
#include "common/symbols/debug_sections.h"

#include <stdlib.h>
#include <unistd.h>

#define TEXT_OF(number) #number
#define NUMBER_TEXT(number) TEXT_OF(number)

struct converter {
    const struct conversion *conversion;
    struct failure *failure;
    struct definition_table table;
    struct traced_rank *ranks;
    uint32_t count;
    struct archive_clock clock;
    OTF2_Archive *primary; /* on process 0 */
    uint64_t *members;
};

/* The anchor goes first, so that no reader finds half an archive. */
static void remove_archive(const char *folder)
{
    char path[PATH_MAX];
    if (format_path(path, "%s/" ARCHIVE_NAME ".otf2", folder))
        unlink(path);
    if (format_path(path, "%s/" ARCHIVE_NAME ".def", folder))
        unlink(path);
    if (format_path(path, "%s/" ARCHIVE_NAME, folder))
        remove_flat_folder(path);
}

static void open_primary(void *context)
{
    struct converter *converter = context;
    remove_archive(converter->conversion->archive);
    converter->primary =
        otf2_open_for_writing(converter->conversion->archive, converter->conversion->rank_count, true);
    OTF2_Archive_SetCreator(converter->primary, "Tarry " TARRY_VERSION);
    OTF2_Archive_SetProperty(converter->primary, ARCHIVE_FORMAT_PROPERTY, NUMBER_TEXT(ARCHIVE_FORMAT), true);
}

static void close_primary(void *context)
{
    struct converter *converter = context;
    OTF2_GlobalDefWriter *writer = OTF2_Archive_GetGlobalDefWriter(converter->primary);
    write_global_definitions(writer, &converter->table, &converter->clock, converter->conversion->rank_count,
                             converter->members);
    /* Closing the archive writes the anchor before anything else that is still open. */
    OTF2_Archive_CloseGlobalDefWriter(converter->primary, writer);
    OTF2_Archive_Close(converter->primary);
}

static void combine_clocks(void *lower, const void *higher)
{
    struct archive_clock *clock = lower;
    const struct archive_clock *other = higher;
    if (clock->rate == 0)
        clock->rate = other->rate;
    if (other->first && (!clock->first || other->first < clock->first)) {
        clock->first = other->first;
        clock->date = other->date;
    }
    if (other->last > clock->last)
        clock->last = other->last;
}

static void load_ranks(void *context)
{
    struct converter *converter = context;
    const struct conversion *conversion = converter->conversion;
    const uint32_t first = first_rank_of(process_index(), conversion->rank_count);
    const uint32_t count = first_rank_of(process_index() + 1, conversion->rank_count) - first;
    struct stack_table *stacks = stack_table_new();
    converter->ranks = calloc(count + 1, sizeof *converter->ranks);
    converter->table.out_of_memory |= !stacks || !converter->ranks;
    for (; stacks && converter->ranks && converter->count < count; converter->count++) {
        struct traced_rank *rank = &converter->ranks[converter->count];
        *rank = (struct traced_rank){.rank = first + converter->count,
                                     .rank_count = conversion->rank_count,
                                     .table = &converter->table};
        rank_load(rank, conversion->folders, MAX_JOURNAL_FOLDERS, stacks);
        if (converter->clock.rate == 0)
            converter->clock.rate = rank_clock_rate(rank);
    }
    if (stacks)
        stack_table_free(stacks);
}

/* Ends a phase: shares its definitions, what it found out about the clock, and whether it failed. */
static bool share(struct converter *converter)
{
    if (!definitions_unify(&converter->table))
        failed(converter->failure, "out of memory");
    all_combine(&converter->clock, sizeof converter->clock, combine_clocks);
    return share_failure(converter->failure);
}

static bool prepare(struct converter *converter)
{
    const bool is_root = is_root_process();
    if (is_root) {
        add_fixed_names(&converter->table);
        converter->members = calloc(converter->conversion->rank_count, sizeof *converter->members);
        converter->table.out_of_memory |= !converter->members;
    }
    if (!debug_sections_guarded(load_ranks, converter))
        converter->table.out_of_memory = true;
    if (!share(converter))
        return false;
    if (converter->clock.rate == 0)
        return failed(converter->failure, "no rank left a readable journal");
    if (is_root)
        otf2_guarded(open_primary, converter, converter->failure);
    return share_failure(converter->failure);
}

static bool write_events(struct converter *converter)
{
    for (uint32_t i = 0; i < converter->count; i++) {
        rank_define(&converter->ranks[i]);
        if (!write_locations(converter->conversion, &converter->ranks[i], &converter->clock,
                             converter->failure))
            break;
        rank_describe(&converter->ranks[i]);
    }
    return share(converter);
}

static bool finish(struct converter *converter)
{
    if (is_root_process())
        otf2_guarded(close_primary, converter, converter->failure);
    return share_failure(converter->failure);
}

bool journal_convert(const struct conversion *conversion, bool *whole, struct failure *failure)
{
    struct converter converter = {.conversion = conversion, .failure = failure};
    const bool done = prepare(&converter) && write_events(&converter) && finish(&converter);
    if (!done && is_root_process())
        remove_archive(conversion->archive);
    struct failure loss = {0};
    for (uint32_t i = 0; i < converter.count; i++) {
        if (converter.ranks[i].damaged || !converter.ranks[i].folder)
            failed(&loss, "lost");
        rank_free(&converter.ranks[i]);
    }
    *whole = share_failure(&loss);
    free(converter.ranks);
    free(converter.members);
    definitions_free(&converter.table);
    return done;
}
