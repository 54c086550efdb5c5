#include "analyzer/compare/site_match.h"

#include "analyzer/model/queries.h"
#include "analyzer/support/allocate.h"
#include "analyzer/support/table.h"

#include <stdlib.h>
#include <string.h>

/* Trying every shift costs the cube of a group's size. */
enum { LARGEST_SEARCHED_GROUP = 200 };

/* A group is the sites that differ in their lines only. */
struct place {
    char *group;
    const struct saved_site *site;
    int64_t position; /* both lines in one number, so that a shift of both is one difference */
    const struct place *partner;
};

typedef TABLE(struct place) place_table;

static char *site_group(const struct saved_site *site)
{
    char *path = site_path_joined(site, "\n");
    const char *source = site->source;
    const int file_length = line_number_of(site->source) ? (int)source_file_length(source) : 0;
    char *group = format_text("%s\n%.*s\n%s\n%s", path, file_length, source, site->after, site->before);
    free(path);
    return group;
}

char *site_key(const struct saved_site *site)
{
    char *group = site_group(site);
    char *key = format_text("%s\n%s\n%s", group, site->source, site->source_end);
    free(group);
    return key;
}

static int compare_places(const void *left, const void *right)
{
    const struct place *a = left;
    const struct place *b = right;
    const int order = strcmp(a->group, b->group);
    return order ? order : (a->position > b->position) - (a->position < b->position);
}

static void add_places(place_table *places, const struct saved_site_list *sites)
{
    EACH (site, sites) {
        const int64_t position =
            (int64_t)(line_number_of(site->source) << 24) + (int64_t)line_number_of(site->source_end);
        TABLE_PUSH(places, (struct place){site_group(site), site, position, NULL});
    }
}

/* Sorted, without repeats. The profile adds the sites that never waited, so that both runs list the same
 * code. */
static place_table list_places(const struct saved_result *result)
{
    place_table places = {0};
    add_places(&places, &result->profile);
    add_places(&places, &result->causes);
    EACH (entry, &result->patterns)
        add_places(&places, &entry->sites);
    if (places.count)
        qsort(places.at, places.count, sizeof *places.at, compare_places);
    size_t kept = 0;
    for (size_t i = 0; i < places.count; i++)
        if (kept && compare_places(&places.at[kept - 1], &places.at[i]) == 0)
            free(places.at[i].group);
        else
            places.at[kept++] = places.at[i];
    places.count = kept;
    return places;
}

struct span {
    struct place *at;
    size_t count;
};

/* Counts, and if asked pairs, the places that lie `shift` apart. */
static size_t pair_shifted(struct span old, struct span new, int64_t shift, bool pair)
{
    size_t pairs = 0;
    for (size_t i = 0, j = 0; i < old.count && j < new.count;) {
        const int64_t gap = new.at[j].position - old.at[i].position - shift;
        if (gap == 0 && pair) {
            old.at[i].partner = &new.at[j];
            new.at[j].partner = &old.at[i];
        }
        pairs += gap == 0;
        i += gap >= 0;
        j += gap <= 0;
    }
    return pairs;
}

/* The shift that lines up most places; the smallest of equals. */
static int64_t best_shift(struct span old, struct span new)
{
    int64_t best = 0;
    size_t most = pair_shifted(old, new, 0, false);
    for (size_t i = 0; old.count + new.count <= LARGEST_SEARCHED_GROUP &&i < old.count; i++)
        for (size_t j = 0; j < new.count; j++) {
            const int64_t shift = new.at[j].position - old.at[i].position;
            const size_t pairs = pair_shifted(old, new, shift, false);
            if (pairs > most || (pairs == most && llabs(shift) < llabs(best))) {
                best = shift;
                most = pairs;
            }
        }
    return best;
}

/* As many places as before pair in order. Otherwise calls were added or removed, and the rest moved as a
 * block. */
static void match_group(struct span old, struct span new)
{
    if (old.count != new.count)
        pair_shifted(old, new, best_shift(old, new), true);
    for (size_t i = 0; old.count == new.count &&i < old.count; i++)
        old.at[i].partner = &new.at[i];
}

static struct span group_at(const place_table *places, size_t start, const char *group)
{
    struct span span = {places->at + start, 0};
    while (start + span.count < places->count && strcmp(span.at[span.count].group, group) == 0)
        span.count++;
    return span;
}

static void free_places(place_table *places)
{
    TABLE_EACH (place, places)
        free(place->group);
    TABLE_FREE(places);
}

struct moves match_sites(const struct saved_result *before, const struct saved_result *after)
{
    place_table old = list_places(before);
    place_table new = list_places(after);
    for (size_t i = 0, j = 0; i < old.count && j < new.count;) {
        const char *group = strcmp(old.at[i].group, new.at[j].group) < 0 ? old.at[i].group : new.at[j].group;
        const struct span old_span = group_at(&old, i, group);
        const struct span new_span = group_at(&new, j, group);
        match_group(old_span, new_span);
        i += old_span.count;
        j += new_span.count;
    }
    struct moves moves = {0};
    TABLE_EACH (place, &old) {
        char *from = site_key(place->site);
        char *to = place->partner ? site_key(place->partner->site) : format_text("%s\ngone", from);
        if (strcmp(from, to) != 0 && key_number(&moves.from, from) == moves.to.count)
            TABLE_PUSH(&moves.to, to);
        else
            free(to);
        free(from);
    }
    free_places(&old);
    free_places(&new);
    return moves;
}

const char *moved_key(const struct moves *moves, const char *key)
{
    const uint32_t number = string_table_find_bytes(&moves->from, key, strlen(key));
    return number == ID_NONE ? key : moves->to.at[number];
}

void moves_free(struct moves *moves)
{
    string_table_free(&moves->from);
    TABLE_EACH (key, &moves->to)
        free(*key);
    TABLE_FREE(&moves->to);
}

size_t key_number(struct string_table *keys, const char *key)
{
    const uint32_t number = string_table_add(keys, key);
    require_memory(number != ID_NONE);
    return number;
}
