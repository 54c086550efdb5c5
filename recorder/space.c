#include "recorder/space.h"

#include "common/diagnostics.h"
#include "recorder/base/lock.h"
#include "recorder/pause.h"
#include "recorder/settings.h"

#include <errno.h>
#include <sys/param.h>

/* A record grows at most fourfold in OTF2, and not at all when it is sealed. The journal and what replaces it
 * exist side by side for a moment. */
enum { COST_WITH_OTF2 = 5, COST_WHEN_SEALED = 2 };
/* For a file: the rounding of its state and buffer, and its location's two files in the archive. */
enum { COST_OF_FILE = 16 << 10 };
enum { BUFFERS_PER_SHARE = 32, RESERVES_PER_SHARE = 16, GROWTH = 4, PAGE = 4096 };

static struct lock lock;
static int64_t left, whole;
/* Once only this is left, the recording ends. Calls under way finish with it, and later ones define with it.
 */
static int64_t reserve;
static size_t buffer_size;

static size_t cost_of_room(void)
{
    return settings.survey ? 1 : settings.keeps_journal ? COST_WHEN_SEALED : COST_WITH_OTF2;
}

/* A byte of a buffer is in the journal twice once it has been spilled. */
static size_t cost_of_buffer(void)
{
    return cost_of_room() + 1;
}

void space_start(uint64_t share)
{
    whole = left = (int64_t)MIN(share, INT64_MAX / 2);
    reserve = left / RESERVES_PER_SHARE;
    buffer_size = MAX(MIN(settings.buffer, share / BUFFERS_PER_SHARE) / PAGE * PAGE, MIN_JOURNAL_BUFFER);
}

size_t space_buffer_size(void)
{
    return buffer_size;
}

static bool pay(size_t bytes, int64_t kept)
{
    lock_take(&lock);
    const bool fits = left - (int64_t)bytes >= kept;
    left -= fits ? (int64_t)bytes : 0;
    lock_release(&lock);
    return fits;
}

bool space_is_short(void)
{
    lock_take(&lock);
    const bool is_short = left < whole / 2;
    lock_release(&lock);
    return is_short;
}

static void end_recording(void)
{
    if (pause_for_good(END_SIZE_LIMIT) && first_to_announce("full"))
        say("rank %u has used its share of %s, so its recording ends here; the job runs on%s", recording.rank,
            settings.survey ? "TARRY_BUDGET for definitions" : "TARRY_MAX_SIZE",
            settings.survey ? "" : ". TARRY_MODE=survey covers a whole run in a fixed space");
}

static void stop_following(void)
{
    end_recording();
    recording_halt(END_SIZE_LIMIT);
}

void *space_create_file(struct journal_file *file, const char *path, uint32_t thread, size_t state_size,
                        size_t size, bool needed)
{
    if (pay((settings.survey ? PAGE : COST_OF_FILE) + state_size + cost_of_buffer() * size,
            needed ? INT64_MIN : reserve))
        return journal_file_create(file, path, (struct stream){recording.rank, thread}, state_size, size);
    stop_following();
    errno = EDQUOT;
    return NULL;
}

static bool pay_for_growth(const struct journal_file *file, size_t size)
{
    return pay(cost_of_buffer() * (size - journal_file_buffer_size(file)), reserve);
}

static bool succeeded(bool done, const struct journal_file *file)
{
    if (done)
        recording_check_memory();
    else
        recording_fail(journal_file_path(file), errno);
    return done;
}

bool space_grow(struct journal_file *file, size_t size)
{
    if (pay_for_growth(file, size))
        return succeeded(journal_file_grow(file, size), file);
    stop_following();
    return false;
}

/* Of the new room, what the last one left unused is paid for already. */
static bool pay_for_room(const struct journal_file *file, size_t room, int64_t kept)
{
    return pay(cost_of_room() * (room - (size_t)(file->end - file->cursor)), kept);
}

/* What compression saves is room for later records. */
static bool spill(struct journal_file *file, size_t room)
{
    const uint64_t paid_for = journal_file_stored(file) + (uint64_t)(file->cursor - file->buffer);
    if (!succeeded(journal_file_spill(file, room, settings.keeps_journal), file))
        return false;
    lock_take(&lock);
    left += (int64_t)cost_of_room() * (int64_t)(paid_for - journal_file_stored(file));
    lock_release(&lock);
    return true;
}

static bool grow_or_spill(struct journal_file *file, size_t largest_buffer)
{
    const size_t size = journal_file_buffer_size(file), larger = MIN(GROWTH * size, largest_buffer);
    if (!file->head->spilled && larger > size && pay_for_growth(file, larger))
        return succeeded(journal_file_grow(file, larger), file);
    for (size_t room = size; room >= MIN_JOURNAL_BUFFER; room /= 2)
        if (pay_for_room(file, room, reserve))
            return spill(file, room);
    end_recording();
    if (pay_for_room(file, MIN_JOURNAL_BUFFER, 0))
        return spill(file, MIN_JOURNAL_BUFFER);
    stop_following();
    return false;
}

void space_make_room(struct journal_file *file, size_t largest_buffer)
{
    const int saved_errno = errno;
    struct interruptions before;
    interruptions_hold(&before);
    if (journal_file_is_closed(file) || !grow_or_spill(file, largest_buffer))
        journal_file_close(file);
    interruptions_allow(&before);
    errno = saved_errno;
}
