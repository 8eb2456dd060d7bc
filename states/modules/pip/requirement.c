/* Parsing Python's requirements, and comparing its versions by PEP 440. */
#include "states/modules/pip/requirement.h"

#include <ctype.h>
#include <stdlib.h>

#include "common/base/buf.h"
#include "common/base/text.h"

#define DIGITS "0123456789"
#define LETTERS "abcdefghijklmnopqrstuvwxyz"
#define SEPARATORS "._-"

const char *python_name(struct arena *arena, const char *name)
{
    struct buf normal = { .arena = arena };
    for (const char *at = name; *at; at++) {
        if (!strchr(SEPARATORS, *at))
            buf_add_char(&normal, (char)tolower((unsigned char)*at));
        else if (at == name || !strchr(SEPARATORS, at[-1]))
            buf_add_char(&normal, '-');
    }
    return buf_text(&normal);
}

struct requirement requirement_parse(struct arena *arena, const char *text)
{
    struct requirement requirement = { .text = text, .conditions = "" };
    const char *plain = text_replace(arena, text_lower(arena, text), " ", "");
    const char *egg = strstr(plain, "#egg=");
    const char *start = egg ? egg + strlen("#egg=") : plain;
    size_t length = strspn(start, LETTERS DIGITS SEPARATORS);
    const char *rest = start + length;
    bool is_file = text_ends_with(plain, ".whl") || text_ends_with(plain, ".tar.gz") || text_ends_with(plain, ".zip");
    if (!egg && *rest != '@' && (is_file || !isalnum((unsigned char)*start) || !strchr("[<>=!~;(", *rest)))
        return requirement;
    requirement.name = python_name(arena, arena_copy(arena, start, length));
    requirement.needs_pip = *rest == '[' || strchr(rest, ';');
    if (*rest == '[')
        rest += strcspn(rest, "]");
    rest += strspn(rest, "](");
    if (*rest && strchr("<>=!~", *rest))
        requirement.conditions = arena_copy(arena, rest, strcspn(rest, ";)&"));
    return requirement;
}

#define RELEASE_PARTS_MAX 16
#define ABSENT (-1)

enum stage {
    STAGE_DEVELOPMENT, /* of the release itself, as in 1.0.dev1 */
    STAGE_ALPHA,
    STAGE_BETA,
    STAGE_CANDIDATE,
    STAGE_FINAL,
};

struct version {
    int64_t epoch;
    int64_t release[RELEASE_PARTS_MAX]; /* padded with zeros */
    size_t release_length;
    enum stage stage;
    int64_t stage_number;
    int64_t post;
    int64_t development;
    const char *local; /* what follows the plus, or NULL */
};

static int64_t take_number(const char **at)
{
    if (!isdigit((unsigned char)**at))
        return 0;
    int64_t number = strtoll(*at, NULL, 10);
    *at += strspn(*at, DIGITS);
    return number;
}

/* Takes a suffix such as "-rc.1" if its word is one of `words`, which has a space around each. */
static bool take_suffix(struct arena *arena, const char **at, const char *words, int64_t *number)
{
    const char *word = *at + strspn(*at, SEPARATORS);
    size_t length = strspn(word, LETTERS);
    if (length == 0 || !strstr(words, arena_printf(arena, " %.*s ", (int)length, word)))
        return false;
    *at = word + length;
    if (**at && strchr(SEPARATORS, **at) && isdigit((unsigned char)(*at)[1]))
        (*at)++;
    *number = take_number(at);
    return true;
}

static void take_release(const char **at, struct version *version)
{
    if ((*at)[strspn(*at, DIGITS)] == '!') {
        version->epoch = take_number(at);
        (*at)++;
    }
    version->release[version->release_length++] = take_number(at);
    while (**at == '.' && isdigit((unsigned char)(*at)[1]) && version->release_length < RELEASE_PARTS_MAX) {
        (*at)++;
        version->release[version->release_length++] = take_number(at);
    }
}

static struct version parse_version(struct arena *arena, const char *text)
{
    struct version version = { .stage = STAGE_FINAL, .post = ABSENT, .development = ABSENT };
    const char *at = text_lower(arena, text);
    at += *at == 'v';
    take_release(&at, &version);
    if (take_suffix(arena, &at, " a alpha ", &version.stage_number))
        version.stage = STAGE_ALPHA;
    else if (take_suffix(arena, &at, " b beta ", &version.stage_number))
        version.stage = STAGE_BETA;
    else if (take_suffix(arena, &at, " c rc pre preview ", &version.stage_number))
        version.stage = STAGE_CANDIDATE;
    if (*at == '-' && isdigit((unsigned char)at[1])) {
        at++;
        version.post = take_number(&at);
    } else {
        take_suffix(arena, &at, " post rev r ", &version.post);
    }
    if (take_suffix(arena, &at, " dev ", &version.development) && version.stage == STAGE_FINAL &&
        version.post == ABSENT)
        version.stage = STAGE_DEVELOPMENT;
    if (*at == '+')
        version.local = python_name(arena, at + 1);
    return version;
}

static int compare_numbers(int64_t a, int64_t b)
{
    return (a > b) - (a < b);
}

/* By the epoch and the first `parts` numbers. */
static int compare_releases(const struct version *a, const struct version *b, size_t parts)
{
    int order = compare_numbers(a->epoch, b->epoch);
    for (size_t index = 0; order == 0 && index < parts; index++)
        order = compare_numbers(a->release[index], b->release[index]);
    return order;
}

static int64_t development_rank(const struct version *version)
{
    return version->development == ABSENT ? INT64_MAX : version->development;
}

/* Leaves the local parts out. */
static int compare_versions(const struct version *a, const struct version *b)
{
    const int orders[] = {
        compare_releases(a, b, RELEASE_PARTS_MAX),
        compare_numbers(a->stage, b->stage),
        compare_numbers(a->stage_number, b->stage_number),
        compare_numbers(a->post, b->post),
        compare_numbers(development_rank(a), development_rank(b)),
    };
    for (size_t index = 0; index < ARRAY_LENGTH(orders); index++) {
        if (orders[index] != 0)
            return orders[index];
    }
    return 0;
}

int python_version_compare(struct arena *arena, const char *a, const char *b)
{
    struct version left = parse_version(arena, a);
    struct version right = parse_version(arena, b);
    return compare_versions(&left, &right);
}

static bool is_pre_release(const struct version *version)
{
    return version->stage != STAGE_FINAL || version->development != ABSENT;
}

static bool is_equal(const struct version *have, const struct version *wanted, bool is_series)
{
    if (is_series)
        return compare_releases(have, wanted, wanted->release_length) == 0;
    return compare_versions(have, wanted) == 0 && (!wanted->local || text_equal(have->local, wanted->local));
}

static bool meets(struct arena *arena, const char *version, const char *condition)
{
    const char *text = condition + strspn(condition, "<>=!~");
    if (text_starts_with(condition, "==="))
        return text_equal(text_lower(arena, version), text);
    struct version have = parse_version(arena, version);
    struct version wanted = parse_version(arena, text);
    int order = compare_versions(&have, &wanted);
    bool is_same_release = compare_releases(&have, &wanted, RELEASE_PARTS_MAX) == 0;
    if (text_starts_with(condition, "~="))
        return order >= 0 && compare_releases(&have, &wanted, wanted.release_length - 1) == 0;
    if (text_starts_with(condition, "<="))
        return order <= 0;
    if (text_starts_with(condition, ">="))
        return order >= 0;
    /* 2.0rc1 is not below 2.0, and 2.0.post1 is not above it. */
    if (*condition == '<')
        return order < 0 && !(is_same_release && is_pre_release(&have) && !is_pre_release(&wanted));
    if (*condition == '>')
        return order > 0 && !(is_same_release && (have.local || (have.post != ABSENT && wanted.post == ABSENT)));
    return is_equal(&have, &wanted, text_ends_with(text, ".*")) == (*condition == '=');
}

bool requirement_is_met(struct arena *arena, const struct requirement *requirement, const char *version)
{
    const struct value *conditions = text_split(arena, requirement->conditions, ",");
    LIST_EACH (condition, conditions) {
        if (condition->length > 0 && !meets(arena, version, condition->text))
            return false;
    }
    return true;
}
