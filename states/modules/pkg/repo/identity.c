/* Comparing sources and their options as apt does. */
#include "states/modules/pkg/repo/identity.h"

#include "common/base/text.h"
#include "common/codec/percent.h"
#include "common/fs/path.h"
#include "states/kit/tool.h"

static const char *const release_options[] = {
    "signed-by",         "trusted",         "allow-insecure",  "allow-weak", "allow-downgrade-to-insecure",
    "check-valid-until", "valid-until-min", "valid-until-max", "check-date", "date-max-future",
    "inrelease-path",
};

static const char *const entry_options[] = {
    "arch", "arch+", "arch-", "lang", "lang+", "lang-", "target", "target+", "target-", "pdiffs", "by-hash", "snapshot",
};

static struct value *select_words(const struct value *words, const struct value *others, bool contained)
{
    struct value *selected = list_new(words->arena);
    LIST_EACH (word, words) {
        if (list_contains(others, word) == contained)
            list_add(selected, word);
    }
    return selected;
}

struct value *words_without(const struct value *words, const struct value *others)
{
    return select_words(words, others, false);
}

struct value *words_within(const struct value *words, const struct value *others)
{
    return select_words(words, others, true);
}

bool apt_boolean(const char *text, bool fallback)
{
    static const char *const spellings[][2] = {
        { "0", "1" },          { "no", "yes" }, { "false", "true" },
        { "without", "with" }, { "off", "on" }, { "disable", "enable" },
    };
    for (size_t index = 0; index < ARRAY_LENGTH(spellings); index++) {
        if (strcasecmp(text, spellings[index][0]) == 0)
            return false;
        if (strcasecmp(text, spellings[index][1]) == 0)
            return true;
    }
    return fallback;
}

struct address {
    const char *scheme;
    const char *login; /* or NULL */
    const char *place;
};

static struct address address_of(const struct apt_source *source)
{
    struct arena *arena = source->options->arena;
    const char *uri = text_replace(arena, source->uri, "\"", "");
    size_t scheme_length = strcspn(uri, ":");
    struct address address = { .scheme = arena_copy(arena, uri, scheme_length) };
    const char *rest = uri + scheme_length;
    const char *host = text_after(rest, "://");
    const char *at = host ? memrchr(host, '@', strcspn(host, "/")) : NULL;
    if (at) {
        address.login = arena_copy(arena, host, (size_t)(at - host));
        rest = at;
    }
    if (*rest)
        rest++;
    address.place = path_normal(arena, text_concat(arena, "/", percent_decode(arena, rest, strlen(rest)), NULL));
    return address;
}

bool apt_same_release(const struct apt_source *a, const struct apt_source *b)
{
    return text_equal(a->dist, b->dist) && text_equal(address_of(a).place, address_of(b).place);
}

bool apt_is_reached_as(const struct apt_source *source, const struct apt_source *named)
{
    struct address has = address_of(source);
    struct address wanted = address_of(named);
    return text_equal(has.scheme, wanted.scheme) && (!wanted.login || text_equal(has.login, wanted.login));
}

struct value *apt_option_items(const struct apt_source *source, const char *name)
{
    struct arena *arena = source->options->arena;
    return comma_items(arena, WORDS(arena, dict_text(source->options, name, "")));
}

static struct value *architectures_of(const struct apt_source *source, const char *native)
{
    struct value *listed = apt_option_items(source, "arch");
    if (listed->length == 0 && native)
        list_add_string(listed, native);
    return listed;
}

static bool shares_architecture(const struct apt_source *source, const struct apt_source *named)
{
    struct value *listed = architectures_of(source, named->native);
    const struct value *wanted = architectures_of(named, named->native);
    if (wanted->length == 0)
        return true;
    if (listed->length > 0) {
        list_extend(listed, apt_option_items(source, "arch+"));
        wanted = words_within(wanted, listed);
    }
    return words_without(wanted, apt_option_items(source, "arch-"))->length > 0;
}

bool apt_overlaps(const struct apt_source *source, const struct apt_source *named)
{
    if (!text_equal(source->type, named->type) || !apt_same_release(source, named))
        return false;
    if (named->comps->length > 0 && words_within(source->comps, named->comps)->length == 0)
        return false;
    return shares_architecture(source, named);
}

bool apt_is_release_option(const char *name)
{
    for (size_t index = 0; index < ARRAY_LENGTH(release_options); index++) {
        if (text_equal(name, release_options[index]))
            return true;
    }
    return false;
}

bool apt_is_option(const char *name)
{
    for (size_t index = 0; index < ARRAY_LENGTH(entry_options); index++) {
        if (text_equal(name, entry_options[index]))
            return true;
    }
    return apt_is_release_option(name);
}

static bool is_boolean(const char *text)
{
    return apt_boolean(text, false) == apt_boolean(text, true);
}

bool apt_option_is(const struct apt_source *source, const char *name, const char *text)
{
    const char *own = dict_text(source->options, name, "");
    if (is_boolean(own) && is_boolean(text))
        return apt_boolean(own, false) == apt_boolean(text, false);
    const struct value *has = apt_option_items(source, name);
    const struct value *wanted = comma_items(has->arena, WORDS(has->arena, text));
    return words_without(has, wanted)->length == 0 && words_without(wanted, has)->length == 0;
}
