#include "recorder/mpi/handles.h"

#include "common/vector.h"
#include "recorder/recording.h"

#include <pthread.h>

_Atomic uint64_t handle_generation = 1;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct id_map places[HANDLE_KIND_COUNT];
static VECTOR(void *) objects;
static VECTOR(uint32_t) vacant;

static void *take(enum handle_kind kind, uint64_t key)
{
    const uint32_t place = id_map_take(&places[kind], key);
    handle_generation++;
    if (place == ID_NONE)
        return NULL;
    recording_had_memory(VECTOR_PUSH(&vacant, place));
    return objects.at[place];
}

static bool put(enum handle_kind kind, uint64_t key, void *object)
{
    if (!vacant.count && !VECTOR_PUSH(&objects, NULL))
        return false;
    const uint32_t place = vacant.count ? vacant.at[--vacant.count] : (uint32_t)objects.count - 1;
    objects.at[place] = object;
    return id_map_put(&places[kind], key, place);
}

void *handles_put(enum handle_kind kind, uint64_t key, void *object)
{
    pthread_mutex_lock(&lock);
    void *previous = take(kind, key);
    if (!recording_had_memory(put(kind, key, object)))
        previous = object;
    pthread_mutex_unlock(&lock);
    return previous;
}

void *handles_take(enum handle_kind kind, uint64_t key)
{
    pthread_mutex_lock(&lock);
    void *object = take(kind, key);
    pthread_mutex_unlock(&lock);
    return object;
}

void handles_look_up(enum handle_kind kind, uint64_t key, struct cached_handle *entry)
{
    pthread_mutex_lock(&lock);
    const uint32_t place = id_map_get(&places[kind], key);
    *entry = (struct cached_handle){key, handle_generation, place == ID_NONE ? NULL : objects.at[place]};
    pthread_mutex_unlock(&lock);
}
