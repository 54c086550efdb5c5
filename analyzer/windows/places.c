/* Gives each window its place: the call that made it, whatever led there, and its name. */
#include "analyzer/support/parallel.h"
#include "analyzer/windows/examination.h"

static uint32_t first_with(struct id_map *firsts, uint64_t key, uint32_t activity)
{
    if (id_map_get(firsts, key) == ID_NONE)
        require_memory(id_map_put(firsts, key, activity));
    return id_map_get(firsts, key);
}

static void find_functions(struct examination *examination)
{
    const struct activities *activities = &examination->trace->activities;
    struct id_map firsts = {0};
    for (uint32_t id = 0; id < activities->all.count; id++)
        TABLE_PUSH(&examination->function_of,
                   activities->all.at[id].kind == ACTIVITY_CALL
                       ? first_with(&firsts, activities->paths.at[activities->all.at[id].path].name, id)
                       : id);
    id_map_free(&firsts);
}

enum { CREATION, NAME, FACTS };

/* By scope and fact: the lowest rank that has one, above its activity or its last name. */
static void find_facts(const struct trace *trace, uint64_t *facts)
{
    const size_t count = FACTS * trace->definitions.scopes.count;
    memset(facts, 0xff, count * sizeof *facts);
    for (uint32_t rank = trace->first_rank; rank < trace->end_rank; rank++)
        for (size_t i = traffic_of(trace, rank)->accesses; i < traffic_of(trace, rank + 1)->accesses; i++) {
            const struct access *access = &trace->traffic.accesses.at[i];
            const bool is_name = access->kind == ACCESS_NAME;
            uint64_t *fact = &facts[FACTS * (size_t)access->scope + (is_name ? NAME : CREATION)];
            if ((is_name || (access->kind == ACCESS_CREATE && is_call(trace, access->call))) &&
                *fact >> 32 >= rank)
                *fact = id_pair(rank, is_name ? access->id : trace->activity_of.at[access->call]);
        }
    all_reduce(REDUCE_MIN, facts, count);
}

void find_places(struct examination *examination)
{
    const struct trace *trace = examination->trace;
    struct windows *windows = examination->windows;
    find_functions(examination);
    TABLE(uint64_t) facts = {0};
    TABLE_ZEROS(&facts, FACTS * trace->definitions.scopes.count);
    find_facts(trace, facts.at);
    struct id_map sites = {0}, places = {0};
    for (size_t scope = 0; scope < trace->definitions.scopes.count; scope++) {
        const uint32_t made = (uint32_t)facts.at[FACTS * scope + CREATION];
        const uint32_t named = (uint32_t)facts.at[FACTS * scope + NAME];
        const struct window_place place = {
            made == ID_NONE ? UNRECORDED : first_with(&sites, call_site_key(&trace->activities, made), made),
            named == ID_NONE ? NO_TEXT : named, 0};
        const uint32_t index = index_for(&places, id_pair(place.activity, place.name));
        if (index == windows->places.count)
            TABLE_PUSH(&windows->places, place);
        windows->places.at[index].windows += trace->definitions.scopes.at[scope].is_window;
        TABLE_PUSH(&windows->place_of_scope, index);
    }
    id_map_free(&sites);
    id_map_free(&places);
    TABLE_FREE(&facts);
}
