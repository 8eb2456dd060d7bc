/* Compound targets, such as "web* and not ( G@os:Debian or N@staging )". */
#include "common/base/repr.h"
#include "common/base/text.h"
#include "states/facts/match/matcher.h"

struct parser {
    const struct matcher *matcher;
    struct value *words; /* with nodegroups expanded */
    size_t next;
    unsigned depth;
    bool malformed;
    bool failed;
};

static bool is_operator(const char *word)
{
    return text_equal(word, "and") || text_equal(word, "or") || text_equal(word, "not") || text_equal(word, "(") ||
           text_equal(word, ")");
}

static struct value *words_of(struct arena *arena, const struct value *expression)
{
    struct value *words = value_text(expression) ? text_words(arena, expression->text) : list_new(arena);
    LIST_EACH (word, expression)
        list_add_string(words, value_str(arena, word));
    return words;
}

/* A nodegroup of bare names is a list of ids, or a regular expression if it looks like one. */
static const char *as_one_word(struct arena *arena, const struct value *words)
{
    bool is_regex = false;
    LIST_EACH (word, words) {
        if (is_operator(word->text) || strchr(word->text, '*') || (word->length > 1 && word->text[1] == '@'))
            return NULL;
        is_regex |= strpbrk(word->text, "([{\\?}])") != NULL;
    }
    return arena_printf(arena, "%c@%s", is_regex ? 'E' : 'L', text_join(arena, words, ","));
}

static bool names_nodegroup(const struct value *words)
{
    LIST_EACH (word, words) {
        if (text_starts_with(word->text, "N@"))
            return true;
    }
    return false;
}

static void expand(struct parser *parser, const struct value *words, unsigned depth);

static void expand_nodegroup(struct parser *parser, const char *name, unsigned depth)
{
    struct arena *arena = parser->matcher->arena;
    const struct value *group = dict_get(dict_get(parser->matcher->job->opts, "nodegroups"), name);
    if (!group || depth >= MATCH_DEPTH_MAX) {
        err_record(parser->matcher->err, ERR_FAILED, "Failed nodegroup expansion: %s nodegroup \"%s\"",
                   group ? "illegal nested" : "unknown", name);
        parser->failed = true;
        return;
    }
    const struct value *words = words_of(arena, group);
    const char *one_word = as_one_word(arena, words);
    if (one_word) {
        list_add_string(parser->words, one_word);
        return;
    }
    /* Salt puts no parentheses around a group that neither holds another nor is held by one. */
    bool enclosed = depth > 0 || names_nodegroup(words);
    if (enclosed)
        list_add_string(parser->words, "(");
    expand(parser, words, depth + 1);
    if (enclosed)
        list_add_string(parser->words, ")");
}

static void expand(struct parser *parser, const struct value *words, unsigned depth)
{
    LIST_EACH (word, words) {
        parser->malformed |= parser->words->length > MATCH_WORDS_MAX;
        if (parser->malformed || parser->failed)
            return;
        if (word->length > 2 && text_starts_with(word->text, "N@"))
            expand_nodegroup(parser, word->text + 2, depth);
        else
            list_add(parser->words, word);
    }
}

static bool take(struct parser *parser, const char *word)
{
    if (!value_is_text(list_at(parser->words, parser->next), word))
        return false;
    parser->next++;
    return true;
}

static bool match_word(struct parser *parser, const char *word)
{
    static const struct {
        char letter;
        const char *type;
    } engines[] = {
        { 'G', "grain" }, { 'P', "grain_pcre" }, { 'I', "pillar" }, { 'J', "pillar_pcre" },
        { 'L', "list" },  { 'S', "ipcidr" },     { 'E', "pcre" },   { 'R', "range" },
    };
    const char *type = "glob";
    const char *pattern = word;
    char delimiter[2] = { 0 };
    bool has_delimiter = *word && strchr("GPIJ", *word) && word[1] && word[2] == '@' && word[3];
    for (size_t index = 0; index < ARRAY_LENGTH(engines); index++) {
        if (*word == engines[index].letter && (has_delimiter || (word[1] == '@' && word[2]))) {
            type = engines[index].type;
            pattern = word + 2 + has_delimiter;
            delimiter[0] = (char)(has_delimiter ? word[1] : ':');
        }
    }
    int matched = match_by_type(parser->matcher, type, value_string(parser->matcher->arena, pattern), delimiter);
    parser->failed |= matched < 0;
    return matched > 0;
}

static bool parse_or(struct parser *parser, bool needed);

/* A part that is not `needed` cannot change the answer, so it is only checked for its form. */
static bool parse_operand(struct parser *parser, bool needed)
{
    bool negated = false;
    bool value = false;
    while (take(parser, "not"))
        negated = !negated;
    const char *word = value_text(list_at(parser->words, parser->next++));
    if (text_equal(word, "(") && parser->depth < MATCH_DEPTH_MAX) {
        parser->depth++;
        value = parse_or(parser, needed);
        parser->depth--;
        parser->malformed |= !take(parser, ")");
    } else if (!word || is_operator(word)) {
        parser->malformed = true;
    } else if (needed && !parser->malformed && !parser->failed) {
        value = match_word(parser, word);
    }
    return value != negated;
}

/* "a not b" means "a and not b". */
static bool parse_and(struct parser *parser, bool needed)
{
    bool value = parse_operand(parser, needed);
    while (take(parser, "and") || value_is_text(list_at(parser->words, parser->next), "not"))
        value &= parse_operand(parser, needed && value);
    return value;
}

static bool parse_or(struct parser *parser, bool needed)
{
    bool value = parse_and(parser, needed);
    while (take(parser, "or"))
        value |= parse_and(parser, needed && !value);
    return value;
}

int match_compound(const struct matcher *matcher, const struct value *target)
{
    struct parser parser = { .matcher = matcher, .words = list_new(matcher->arena) };
    expand(&parser, words_of(matcher->arena, target), 0);
    bool matched = parse_or(&parser, true);
    if (parser.failed)
        return -1;
    if (!parser.malformed && parser.next == parser.words->length)
        return matched;
    return err_set(matcher->err, "Invalid compound target: %s",
                   value_str(matcher->arena, target ? target : value_null()));
}

int match_nodegroup(const struct matcher *matcher, const char *name)
{
    if (!dict_get(dict_get(matcher->job->opts, "nodegroups"), name))
        return 0;
    return match_compound(matcher, list_of_strings(matcher->arena, arena_printf(matcher->arena, "N@%s", name), NULL));
}
