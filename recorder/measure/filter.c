#include "recorder/measure/filter.h"

#include <errno.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { MAX_FILE_SIZE = 16 << 20 };

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define NO_BREAK_SPACE "\xc2\xa0"
#define BLANKS " \t\f\v"

struct parser {
    struct filter *filter;
    unsigned line;
    enum { NO_ACTION, INCLUDE, EXCLUDE } action;
    enum filter_subject subject;
    bool in_block; /* Score-P's, where an action holds for the lines that follow */
};

static bool refuse(struct parser *parser, const char *why, const char *word)
{
    snprintf(parser->filter->error, sizeof parser->filter->error, "line %u: %s '%.60s'", parser->line, why,
             word);
    return false;
}

/* A backslash keeps a blank or a # in the word. It stays there, and fnmatch knows it. */
static char *end_of_word(char *word)
{
    while (*word && !strchr(BLANKS "#", *word))
        word += word[0] == '\\' && word[1] ? 2 : 1;
    return word;
}

/* Cuts the next word off the line; NULL at its end or at a comment, and for an open quote. */
static char *next_word(struct parser *parser, char **line, bool *quoted)
{
    char *word = *line + strspn(*line, BLANKS);
    if (!*word || *word == '#')
        return NULL;
    *quoted = *word == '"' || *word == '\'';
    char *end = *quoted ? strchr(word + 1, *word) : end_of_word(word);
    if (!end) {
        refuse(parser, "no closing quote in", word);
        return NULL;
    }
    *line = *end && *end != '#' ? end + 1 : end;
    *end = '\0';
    return word + *quoted;
}

static bool take_block_edge(struct parser *parser, const char *word)
{
    const bool files = strcmp(word, "SCOREP_FILE_NAMES_BEGIN") == 0;
    const bool begins = files || strcmp(word, "SCOREP_REGION_NAMES_BEGIN") == 0;
    if (!begins && strcmp(word, "SCOREP_REGION_NAMES_END") != 0 && strcmp(word, "SCOREP_FILE_NAMES_END") != 0)
        return false;
    parser->in_block = begins;
    parser->subject = files ? FILTER_BY_FILE : FILTER_BY_NAME;
    parser->action = NO_ACTION;
    return true;
}

static bool take_keyword(struct parser *parser, const char *word)
{
    const bool of_files = parser->subject == FILTER_BY_FILE;
    if (strcasecmp(word, "include") == 0 || strcasecmp(word, "exclude") == 0) {
        parser->action = strcasecmp(word, "include") == 0 ? INCLUDE : EXCLUDE;
        parser->subject = of_files ? FILTER_BY_FILE : FILTER_BY_NAME;
        return true;
    }
    if (strcmp(word, "MANGLED") == 0 && !of_files) {
        parser->subject = FILTER_BY_SYMBOL;
        return true;
    }
    return take_block_edge(parser, word);
}

static bool take_pattern(struct parser *parser, const char *word, bool quoted)
{
    struct filter *filter = parser->filter;
    if (parser->action == NO_ACTION)
        return refuse(parser, "expected 'include' or 'exclude', not", word);
    if (!quoted && strncmp(word, "SCOREP_", 7) == 0)
        return refuse(parser, "unknown keyword", word);
    if (!quoted && (strpbrk(word, ",;\"") || strstr(word, "\xe2\x80") /* typographic quotes and dashes */))
        return refuse(parser, "separate patterns with spaces, or put plain quotes around", word);
    if (!filter->rules.count)
        filter->excludes_the_rest = parser->action == INCLUDE && !parser->in_block;
    const struct filter_rule rule = {strdup(word), parser->subject, parser->action == INCLUDE};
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
           refuse(parser, "no pattern after", last_keyword);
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
    char *text = malloc(MAX_FILE_SIZE);
    const size_t size = text ? fread(text, 1, MAX_FILE_SIZE, file) : 0;
    const bool good = !text || ferror(file)   ? fail(filter, strerror(errno))
                      : size == MAX_FILE_SIZE ? fail(filter, "larger than 16 MiB")
                                              : filter_parse(filter, text, size);
    free(text);
    fclose(file);
    return good;
}

static bool file_is_excluded(const struct filter *filter, const char *file)
{
    for (size_t i = filter->rules.count; file && i--;) {
        const struct filter_rule *rule = &filter->rules.at[i];
        if (rule->subject == FILTER_BY_FILE && fnmatch(rule->pattern, file, 0) == 0)
            return !rule->include;
    }
    return false;
}

enum filter_verdict filter_judge(const struct filter *filter, struct filtered_function function)
{
    if (file_is_excluded(filter, function.file))
        return FILTER_EXCLUDED;
    for (size_t i = filter->rules.count; i--;) {
        const struct filter_rule *rule = &filter->rules.at[i];
        if (rule->subject == FILTER_BY_FILE)
            continue;
        const char *name =
            rule->subject == FILTER_BY_SYMBOL && function.symbol ? function.symbol : function.name;
        if (strcasecmp(rule->pattern, name) == 0)
            return rule->include ? FILTER_NAMED : FILTER_EXCLUDED;
        if (fnmatch(rule->pattern, name, FNM_CASEFOLD) == 0)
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
