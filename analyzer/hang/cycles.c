/* Searches the graph of who needs whom. A crowd is one node, so that a large collective costs no edge per
 * pair. */
#include "analyzer/hang/hang.h"
#include "analyzer/support/sort.h"

struct edge {
    uint32_t from, to;
};

enum visit { UNSEEN, ON_PATH, DONE };

struct search {
    struct hang *hang;
    uint32_t ranks; /* crowds follow them as nodes */
    TABLE(struct edge) edges;
    TABLE(size_t) next_edge;
    TABLE(uint8_t) visits;
    id_table path;
};

/* With a choice among its requests, a call needs none of them for certain. */
static bool has_choice(const struct hang *hang, size_t index)
{
    const struct open_item *item = &hang->items.at[index];
    const struct position *position = position_of(hang, item);
    if (!position || !position->any_will_do)
        return false;
    size_t i = index;
    while (i && thread_order(&hang->items.at[i - 1], NULL) == thread_order(item, NULL))
        i--;
    for (; i < hang->items.count && thread_order(&hang->items.at[i], NULL) == thread_order(item, NULL); i++)
        if (i != index && hang->items.at[i].awaited &&
            (hang->items.at[i].peer != item->peer || hang->items.at[i].matched))
            return true;
    return false;
}

static void add_edges(struct search *search)
{
    const struct hang *hang = search->hang;
    for (size_t i = 0; i < hang->items.count; i++) {
        const struct open_item *item = &hang->items.at[i];
        if (!is_unmet(item) || !item->certain || has_choice(hang, i))
            continue;
        if (item->crowd == ID_NONE) {
            TABLE_PUSH(&search->edges, (struct edge){item->rank, item->peer});
        } else if (item->note != NOTE_PENDING_RECEIVE) {
            TABLE_PUSH(&search->edges, (struct edge){item->rank, search->ranks + item->crowd});
        } else {
            for (size_t j = hang->crowds.at[item->crowd].first; j < hang->crowds.at[item->crowd].end; j++)
                if (hang->crowd_ranks.at[j] != item->rank)
                    TABLE_PUSH(&search->edges, (struct edge){item->rank, hang->crowd_ranks.at[j]});
        }
    }
    for (uint32_t crowd = 0; crowd < hang->crowds.count; crowd++)
        for (size_t i = hang->crowds.at[crowd].first; i < hang->crowds.at[crowd].end; i++)
            TABLE_PUSH(&search->edges, (struct edge){search->ranks + crowd, hang->crowd_ranks.at[i]});
    for (size_t i = search->edges.count; i--;)
        search->next_edge.at[search->edges.at[i].from] = i;
}

/* Takes the nodes from `start` on off the path, so that no rank is in two cycles. */
static void close_cycle(struct search *search, uint32_t start)
{
    size_t first = search->path.count - 1;
    while (search->path.at[first] != start)
        first--;
    for (size_t i = first; i < search->path.count; i++) {
        search->visits.at[search->path.at[i]] = DONE;
        if (search->path.at[i] < search->ranks)
            TABLE_PUSH(&search->hang->cycles, search->path.at[i]);
    }
    TABLE_PUSH(&search->hang->cycles, ID_NONE);
    search->path.count = first;
}

static void search_from(struct search *search, uint32_t root)
{
    search->visits.at[root] = ON_PATH;
    TABLE_PUSH(&search->path, root);
    while (search->path.count) {
        const uint32_t node = *TABLE_LAST(&search->path);
        const size_t edge = search->next_edge.at[node]++;
        if (edge >= search->edges.count || search->edges.at[edge].from != node) {
            search->visits.at[node] = DONE;
            search->path.count--;
            continue;
        }
        const uint32_t next = search->edges.at[edge].to;
        if (search->visits.at[next] == ON_PATH) {
            close_cycle(search, next);
        } else if (search->visits.at[next] == UNSEEN) {
            search->visits.at[next] = ON_PATH;
            TABLE_PUSH(&search->path, next);
        }
    }
}

void find_cycles(struct hang *hang)
{
    struct search search = {.hang = hang, .ranks = (uint32_t)hang->trace->definitions.ranks.count};
    TABLE_ZEROS(&search.next_edge, search.ranks + hang->crowds.count);
    TABLE_ZEROS(&search.visits, search.next_edge.count);
    add_edges(&search);
    for (uint32_t rank = 0; rank < search.ranks; rank++)
        if (search.visits.at[rank] == UNSEEN)
            search_from(&search, rank);
    TABLE_FREE(&search.edges);
    TABLE_FREE(&search.next_edge);
    TABLE_FREE(&search.visits);
    TABLE_FREE(&search.path);
}
