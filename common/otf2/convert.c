#include "common/otf2/convert.h"

#include "common/files.h"
#include "common/otf2/guard.h"
#include "common/otf2/locations.h"

#include <stdlib.h>
#include <unistd.h>

#define TEXT_OF(number) #number
#define NUMBER_TEXT(number) TEXT_OF(number)

struct converter {
    const struct conversion *conversion;
    struct failure *failure;
    struct journal journal;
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
        otf2_open_for_writing(converter->conversion->archive, converter->conversion->files->rank_count, true);
    OTF2_Archive_SetCreator(converter->primary, "Tarry " TARRY_VERSION);
    OTF2_Archive_SetProperty(converter->primary, ARCHIVE_FORMAT_PROPERTY, NUMBER_TEXT(ARCHIVE_FORMAT), true);
}

static void close_primary(void *context)
{
    struct converter *converter = context;
    OTF2_GlobalDefWriter *writer = OTF2_Archive_GetGlobalDefWriter(converter->primary);
    write_global_definitions(writer, &converter->journal.table, &converter->clock,
                             converter->conversion->files->rank_count, converter->members);
    /* Closing the archive writes the anchor before anything else that is still open. */
    OTF2_Archive_CloseGlobalDefWriter(converter->primary, writer);
    OTF2_Archive_Close(converter->primary);
}

static void combine_clocks(void *lower, const void *higher)
{
    struct archive_clock *clock = lower;
    const struct archive_clock *other = higher;
    if (other->first && (!clock->first || other->first < clock->first)) {
        clock->first = other->first;
        clock->date = other->date;
    }
    if (other->last > clock->last)
        clock->last = other->last;
}

static bool prepare(struct converter *converter)
{
    const struct journal_files *files = converter->conversion->files;
    struct journal *journal = &converter->journal;
    if (is_root_process()) {
        add_fixed_names(&journal->table);
        converter->members = calloc(files->rank_count, sizeof *converter->members);
        journal->table.out_of_memory |= !converter->members;
    }
    if (!journal_load(journal, files, first_rank_of(process_index(), files->rank_count),
                      first_rank_of(process_index() + 1, files->rank_count), converter->failure))
        return false;
    converter->clock.rate = journal->rate;
    if (is_root_process())
        otf2_guarded(open_primary, converter, converter->failure);
    return share_failure(converter->failure);
}

static bool write_events(struct converter *converter)
{
    struct journal *journal = &converter->journal;
    for (uint32_t i = 0; i < journal->count && write_locations(converter->conversion, &journal->ranks[i],
                                                               &converter->clock, converter->failure);
         i++)
        continue;
    all_combine(&converter->clock, sizeof converter->clock, combine_clocks);
    return journal_unify(journal, converter->failure);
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
    for (uint32_t i = 0; i < converter.journal.count; i++)
        if (converter.journal.ranks[i].damaged || !converter.journal.ranks[i].folder)
            failed(&loss, "lost");
    *whole = share_failure(&loss);
    free(converter.members);
    journal_free(&converter.journal);
    return done;
}
