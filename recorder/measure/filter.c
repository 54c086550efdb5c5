#include "recorder/measure/filter.h"

#include <errno.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { FILE_SIZE_MOST = 16 << 20 };

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define NO_BREAK_SPACE "\xc2\xa0"
#define BLANKS " \t\f\v"

struct parser {
    struct filter *filter;
    unsigned line;
    enum { NO_ACTION, INCLUDE, EXCLUDE } action;
    bool in_block; /* Score-P's, where an action holds for the lines that follow */
};

static bool refuse(struct parser *parser, const char *why, const char *word)
{
    snprintf(parser->filter->error, sizeof parser->filter->error, "line %u: %s '%.60s'", parser->line, why,
             word);
    return false;
}

/* Cuts the next word off the line; NULL at its end or at a comment, and for an open quote. */
static char *next_word(struct parser *parser, char **line, bool *quoted)
{
    char *word = *line + strspn(*line, BLANKS);
    if (!*word || *word == '#')
        return NULL;
    *quoted = *word == '"' || *word == '\'';
    char *end = *quoted ? strchr(word + 1, *word) : word + strcspn(word, BLANKS "#");
    if (!end) {
        refuse(parser, "no closing quote in", word);
        return NULL;
    }
    *line = *end && *end != '#' ? end + 1 : end;
    *end = '\0';
    return word + *quoted;
}

static bool take_keyword(struct parser *parser, const char *word)
{
    if (strcasecmp(word, "include") == 0)
        parser->action = INCLUDE;
    else if (strcasecmp(word, "exclude") == 0)
        parser->action = EXCLUDE;
    else if (strcmp(word, "SCOREP_REGION_NAMES_BEGIN") == 0)
        parser->in_block = true;
    else if (strcmp(word, "SCOREP_REGION_NAMES_END") == 0)
        parser->in_block = false;
    else
        return false;
    return true;
}

static bool take_pattern(struct parser *parser, const char *word, bool quoted)
{
    struct filter *filter = parser->filter;
    if (parser->action == NO_ACTION)
        return refuse(parser, "expected 'include' or 'exclude', not", word);
    if (!quoted && (strcmp(word, "MANGLED") == 0 || strncmp(word, "SCOREP_", 7) == 0))
        return refuse(parser, "Tarry matches demangled function names only, and cannot use", word);
    if (!quoted && (strpbrk(word, ",;\"") || strstr(word, "\xe2\x80") /* typographic quotes and dashes */))
        return refuse(parser, "separate patterns with spaces, or put plain quotes around", word);
    if (!filter->rules.count)
        filter->excludes_the_rest = parser->action == INCLUDE && !parser->in_block;
    const struct filter_rule rule = {strdup(word), parser->action == INCLUDE};
    if (rule.pattern && VECTOR_PUSH(&filter->rules, rule))
        return true;
    free(rule.pattern);
    return refuse(parser, "out of memory at", word);
}

static bool parse_line(struct parser *parser, char *line)
{
    for (char *space; (space = strstr(line, NO_BREAK_SPACE));)
        memset(space, ' ', strlen(NO_BREAK_SPACE));
    if (!parser->in_block)
        parser->action = NO_ACTION;
    const char *last_keyword = NULL;
    bool quoted;
    for (const char *word; (word = next_word(parser, &line, &quoted));) {
        last_keyword = !quoted && take_keyword(parser, word) ? word : NULL;
        if (!last_keyword && !take_pattern(parser, word, quoted))
            return false;
    }
    if (*parser->filter->error)
        return false;
    return !last_keyword || parser->in_block || parser->action == NO_ACTION ||
           strncmp(last_keyword, "SCOREP_", 7) == 0 || refuse(parser, "no pattern after", last_keyword);
}

static bool fail(struct filter *filter, const char *why)
{
    snprintf(filter->error, sizeof filter->error, "%s", why);
    return false;
}

bool filter_parse(struct filter *filter, const char *text, size_t size)
{
    if (memchr(text, '\0', size))
        return fail(filter, "not plain text; save it as UTF-8");
    char *copy = strndup(text, size);
    if (!copy)
        return fail(filter, strerror(ENOMEM));
    struct parser parser = {.filter = filter};
    bool good = true;
    for (char *line = copy + (strncmp(copy, BYTE_ORDER_MARK, 3) == 0 ? 3 : 0); good && *line;) {
        char *end = line + strcspn(line, "\r\n");
        char *next = end + (*end != '\0') + (end[0] == '\r' && end[1] == '\n');
        *end = '\0';
        parser.line++;
        good = parse_line(&parser, line);
        line = next;
    }
    free(copy);
    if (!good)
        filter_free(filter);
    return good;
}

bool filter_load(struct filter *filter, const char *path)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return fail(filter, strerror(errno));
    char *text = malloc(FILE_SIZE_MOST);
    const size_t size = text ? fread(text, 1, FILE_SIZE_MOST, file) : 0;
    const bool good = !text || ferror(file)    ? fail(filter, strerror(errno))
                      : size == FILE_SIZE_MOST ? fail(filter, "larger than 16 MiB")
                                               : filter_parse(filter, text, size);
    free(text);
    fclose(file);
    return good;
}

enum filter_verdict filter_judge(const struct filter *filter, const char *function)
{
    for (size_t i = filter->rules.count; i--;) {
        const struct filter_rule *rule = &filter->rules.at[i];
        if (strcasecmp(rule->pattern, function) == 0)
            return rule->include ? FILTER_NAMED : FILTER_EXCLUDED;
        if (fnmatch(rule->pattern, function, FNM_CASEFOLD) == 0)
            return rule->include ? FILTER_INCLUDED : FILTER_EXCLUDED;
    }
    return filter->excludes_the_rest ? FILTER_EXCLUDED : FILTER_INCLUDED;
}

void filter_free(struct filter *filter)
{
    for (size_t i = 0; i < filter->rules.count; i++)
        free(filter->rules.at[i].pattern);
    free(filter->rules.at);
    filter->rules = (__typeof__(filter->rules)){0};
    filter->excludes_the_rest = false;
}
