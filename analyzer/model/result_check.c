#include "analyzer/model/result_check.h"

#include "analyzer/model/fields.h"
#include "analyzer/support/phrase.h"
#include "common/diagnostics.h"

#include <string.h>

enum { REPORT_FORMAT = 1 };
enum type { NUMBER, TEXT, TRUTH, OBJECT, LIST };

/* A list's `members` are those of its items. */
struct member {
    const char *key;
    enum type type;
    bool required;
    const struct member *members;
    enum type item_type;
};

#define MEMBERS(...) ((const struct member[]){__VA_ARGS__, {0}})
// clang-format off
#define AMOUNT(name) {.key = (name), .type = NUMBER}
#define NEEDED(name) {.key = (name), .type = NUMBER, .required = true}
#define LIST_OF(name, item) {.key = (name), .type = LIST, .item_type = (item)}
#define ENTRIES(name, shape) {.key = (name), .type = LIST, .item_type = OBJECT, .members = (shape)}
#define PART(name, ...) {.key = (name), .type = OBJECT, .members = MEMBERS(__VA_ARGS__)}
// clang-format on

static const struct member site[] = {
    {.key = "path", .type = LIST, .required = true, .item_type = TEXT},
    NEEDED("seconds"),
    AMOUNT("instances"),
    AMOUNT("calls"),
    AMOUNT("direct_seconds"),
    AMOUNT("imbalance_seconds"),
    AMOUNT("predicted_wall"),
    AMOUNT("min_seconds"),
    AMOUNT("max_seconds"),
    AMOUNT("waiting_seconds"),
    AMOUNT("main_thread_seconds"),
    AMOUNT("direct_thread_seconds"),
    AMOUNT("bytes_sent"),
    AMOUNT("bytes_received"),
    AMOUNT("bytes"),
    AMOUNT("comm_size"),
    LIST_OF("by_rank", NUMBER),
    LIST_OF("by_bin", NUMBER),
    {0},
};

static const struct member pattern[] = {
    {.key = "id", .type = TEXT, .required = true},
    AMOUNT("seconds"),
    AMOUNT("instances"),
    LIST_OF("by_rank", NUMBER),
    LIST_OF("by_late_rank", NUMBER),
    ENTRIES("sites", site),
    ENTRIES("worst", site),
    {0},
};

static const struct member times[] = {
    NEEDED("wall"),         AMOUNT("total"),          AMOUNT("mpi"), AMOUNT("waiting"), AMOUNT("unrecorded"),
    AMOUNT("thread_total"), AMOUNT("thread_waiting"), {0},
};

static const struct member *const report =
    MEMBERS(NEEDED("ranks"), AMOUNT("events"), AMOUNT("bin_ranks"), {.key = "complete", .type = TRUTH},
            {.key = "seconds", .type = OBJECT, .required = true, .members = times},
            ENTRIES("warnings", MEMBERS({.key = "text", .type = TEXT, .required = true})),
            PART("counts", AMOUNT("messages"), AMOUNT("unmatched_messages"), AMOUNT("collectives"),
                 AMOUNT("rma_operations"), AMOUNT("clock_violations"), AMOUNT("left_out")),
            PART("efficiency", AMOUNT("parallel"), AMOUNT("load_balance"), AMOUNT("communication"),
                 AMOUNT("serialization"), AMOUNT("transfer"), AMOUNT("ideal_wall")),
            PART("critical_path", AMOUNT("seconds"), LIST_OF("by_rank", NUMBER), ENTRIES("sites", site)),
            PART("run", AMOUNT("overhead_seconds"), AMOUNT("trace_bytes"), AMOUNT("coverage"),
                 {.key = "mode", .type = TEXT}),
            ENTRIES("patterns", pattern), ENTRIES("causes", site), ENTRIES("profile", site),
            ENTRIES("polling", site), ENTRIES("collective_use", site), LIST_OF("stuck", OBJECT));

static const char *const type_names[] = {[NUMBER] = "a number of 0 or more",
                                         [TEXT] = "a string",
                                         [TRUTH] = "true or false",
                                         [OBJECT] = "an object",
                                         [LIST] = "a list"};

static bool has_type(const json_t *value, enum type type)
{
    switch (type) {
    case NUMBER:
        return json_is_number(value) && json_number_value(value) >= 0;
    case TEXT:
        return json_is_string(value);
    case TRUTH:
        return json_is_boolean(value);
    case OBJECT:
        return json_is_object(value);
    default:
        return json_is_array(value);
    }
}

/* Where a fault lies, built from the inside out, and what belongs there. */
struct fault {
    struct phrase place;
    const char *wanted; /* NULL for a missing field */
};

static bool check_value(const json_t *value, const struct member *shape, struct fault *fault)
{
    if (!has_type(value, shape->type)) {
        fault->wanted = value ? type_names[shape->type] : NULL;
        return false;
    }
    const struct member item_shape = {.type = shape->item_type, .members = shape->members};
    EACH_ITEM (item, value)
        if (!check_value(item, &item_shape, fault)) {
            fault->place = phrase("[%zu]%s", item_index, fault->place.text);
            return false;
        }
    for (const struct member *member = shape->members; shape->type == OBJECT && member && member->key;
         member++)
        if ((member->required || field(value, member->key)) &&
            !check_value(field(value, member->key), member, fault)) {
            fault->place = phrase(".%s%s", member->key, fault->place.text);
            return false;
        }
    return true;
}

static bool has_members(const json_t *result, const struct member *members, const char *file)
{
    struct fault fault = {0};
    if (check_value(result, &(struct member){.type = OBJECT, .members = members}, &fault))
        return true;
    say("%s is damaged: %s is %s%s; 'tarry analyze' writes a new one", file, fault.place.text + 1,
        fault.wanted ? "not " : "missing", fault.wanted ? fault.wanted : "");
    return false;
}

bool result_check(const json_t *result, const char *file)
{
    if (field_number(result, "format") > REPORT_FORMAT)
        say("%s has format %g, which needs a newer Tarry", file, field_number(result, "format"));
    else if (field_number(result, "format") != REPORT_FORMAT || !result_ranks(result))
        say("%s is not a result of 'tarry analyze': it lacks the format or the ranks", file);
    else
        return has_members(result, report, file);
    return false;
}

bool result_check_totals(const json_t *result, const char *file)
{
    const struct member *totals = MEMBERS(PART("seconds", NEEDED("total"), NEEDED("mpi"), NEEDED("waiting")),
                                          ENTRIES("patterns", MEMBERS(NEEDED("seconds"))));
    return has_members(result, totals, file);
}
