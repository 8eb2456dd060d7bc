/* Parsing, describing and combining sandbox settings. */
#include "common/sandbox/sandbox.h"

#include <ctype.h>
#include <inttypes.h>
#include <sys/capability.h>

#include "common/base/buf.h"
#include "common/base/capability.h"
#include "common/base/repr.h"
#include "common/base/text.h"
#include "common/fs/path.h"
#include "common/fs/place.h"

/* Less than this, and no program starts. */
#define MEMORY_MIN ((uint64_t)1 << 20)
#define PIDS_MAX 4194304

static const char *const level_names[] = { "off", "default", "strict" };
static const char size_units[] = "KMGT";

static struct value *as_list(struct arena *arena, struct value *given)
{
    if (given->type == V_LIST)
        return given;
    struct value *list = list_new(arena);
    if (given->type != V_NULL)
        list_add(list, given);
    return list;
}

static int parse_write(struct arena *arena, struct value *given, struct sandbox *sandbox, struct err *err)
{
    sandbox->write = as_list(arena, given);
    if (list_length(sandbox->write) > SANDBOX_WRITE_MAX)
        return err_set(err, "write lists more than %d paths", SANDBOX_WRITE_MAX);
    LIST_EACH (path, sandbox->write) {
        if (!value_text(path) || path->text[0] != '/' || strlen(path->text) != path->length)
            return err_set(err, "write takes absolute paths, not %s", value_repr(arena, path));
    }
    return 0;
}

static int parse_capabilities(struct arena *arena, struct value *given, struct sandbox *sandbox, struct err *err)
{
    const struct value *names = as_list(arena, given);
    LIST_EACH (item, names) {
        const char *name = text_lower(arena, value_str(arena, item));
        if (!text_starts_with(name, "cap_"))
            name = arena_printf(arena, "cap_%s", name);
        cap_value_t capability;
        /* libcap stops at the first character that no name has. */
        if (name[strspn(name, "abcdefghijklmnopqrstuvwxyz_")] || cap_from_name(name, &capability) < 0)
            return err_set(err, "%s is not a capability", value_repr(arena, item));
        sandbox->capabilities |= CAPABILITY_BIT(capability);
    }
    return 0;
}

bool sandbox_parse_size(struct arena *arena, const char *text, uint64_t *ret)
{
    size_t digits = strspn(text, "0123456789.");
    const char *suffix = text + digits + strspn(text + digits, " ");
    const char *unit = NULL;
    if (*suffix)
        unit = strchr(size_units, toupper((unsigned char)*suffix));
    const char *rest = text_lower(arena, unit ? suffix + 1 : suffix);
    double bytes = 0;
    if (!*rest || text_equal(rest, "b") || text_equal(rest, "ib"))
        text_to_float(arena_copy(arena, text, digits), &bytes);
    bytes *= unit ? (double)((uint64_t)1024 << 10 * (unit - size_units)) : 1;
    if (bytes < (double)MEMORY_MIN || bytes >= (double)INT64_MAX)
        return false;
    *ret = (uint64_t)bytes;
    return true;
}

static int parse_key(struct arena *arena, const struct entry *pair, struct sandbox *sandbox, struct err *err)
{
    const char *key = value_str(arena, pair->key);
    struct value *given = pair->value;
    if (text_equal(key, "write"))
        return parse_write(arena, given, sandbox, err);
    if (text_equal(key, "capabilities"))
        return parse_capabilities(arena, given, sandbox, err);
    if (text_equal(key, "memory")) {
        if (!sandbox_parse_size(arena, value_str(arena, given), &sandbox->memory))
            return err_set(err, "memory takes a size of at least 1M, such as 256M or 2G, not %s",
                           value_repr(arena, given));
        return 0;
    }
    if (text_equal(key, "network")) {
        if (given->type != V_BOOL)
            return err_set(err, "network is true or false, not %s", value_repr(arena, given));
        sandbox->network = given->boolean;
        return 0;
    }
    if (!text_equal(key, "pids"))
        return err_set(err, "'%s' is none of write, network, capabilities, memory and pids", key);
    int64_t count;
    if (!text_to_int(value_str(arena, given), 10, &count) || count < 1 || count > PIDS_MAX)
        return err_set(err, "pids takes a number from 1 to %d, not %s", PIDS_MAX, value_repr(arena, given));
    sandbox->pids = (uint64_t)count;
    return 0;
}

/* State files also write a mapping as a list of its pairs. */
static const struct value *as_mapping(struct arena *arena, const struct value *given)
{
    if (given->type == V_DICT)
        return given;
    struct value *joined = list_length(given) > 0 ? dict_new(arena) : NULL;
    LIST_EACH (item, given) {
        if (item->type != V_DICT)
            return NULL;
        dict_update(joined, item);
    }
    return joined;
}

int sandbox_parse(struct arena *arena, const struct value *given, struct sandbox *ret, struct err *err)
{
    /* YAML reads a bare off as false. */
    const char *name = value_is(given, V_BOOL) && !given->boolean ? "off" : value_text(given);
    for (size_t level = 0; level < ARRAY_LENGTH(level_names); level++) {
        if (text_equal(name, level_names[level])) {
            *ret = (struct sandbox){ .level = (enum sandbox_level)level };
            return 0;
        }
    }
    const struct value *mapping = as_mapping(arena, given);
    if (!mapping)
        return err_set(err, "%s is none of default, strict, off and a mapping", value_repr(arena, given));
    struct sandbox sandbox = { .level = SANDBOX_STRICT };
    DICT_EACH (pair, mapping) {
        if (parse_key(arena, pair, &sandbox, err) < 0)
            return -1;
    }
    *ret = sandbox;
    return 0;
}

const char *sandbox_capability_names(struct arena *arena, uint64_t capabilities)
{
    struct value *names = list_new(arena);
    for (cap_value_t capability = 0; capability < 64; capability++) {
        char *name = NULL;
        if (capabilities & CAPABILITY_BIT(capability))
            name = cap_to_name(capability);
        if (name)
            list_add_string(names, name + strlen("cap_"));
        cap_free(name);
    }
    return text_join(arena, names, ", ");
}

static const char *describe_size(struct arena *arena, uint64_t bytes)
{
    size_t unit = 0;
    for (; bytes % 1024 == 0 && unit < strlen(size_units); unit++)
        bytes /= 1024;
    if (unit == 0)
        return arena_printf(arena, "%" PRIu64, bytes);
    return arena_printf(arena, "%" PRIu64 "%c", bytes, size_units[unit - 1]);
}

const char *sandbox_describe(struct arena *arena, const struct sandbox *sandbox)
{
    struct value *parts = list_new(arena);
    if (list_length(sandbox->write) > 0)
        list_add(parts, value_printf(arena, "write: [%s]", text_join(arena, sandbox->write, ", ")));
    if (sandbox->network)
        list_add_string(parts, "network: true");
    if (sandbox->capabilities)
        list_add(parts,
                 value_printf(arena, "capabilities: [%s]", sandbox_capability_names(arena, sandbox->capabilities)));
    if (sandbox->memory)
        list_add(parts, value_printf(arena, "memory: %s", describe_size(arena, sandbox->memory)));
    if (sandbox->pids)
        list_add(parts, value_printf(arena, "pids: %" PRIu64, sandbox->pids));
    if (list_length(parts) == 0)
        return level_names[sandbox->level];
    return arena_printf(arena, "strict with {%s}", text_join(arena, parts, ", "));
}

int sandbox_resolve(struct arena *arena, struct sandbox *sandbox, bool must_exist, struct err *err)
{
    if (!sandbox->write)
        return 0;
    struct value *resolved = list_new(arena);
    LIST_EACH (path, sandbox->write) {
        FS_PLACE(place);
        if (fs_locate(arena, path->text, FS_FOLLOW, &place, err) < 0)
            return -1;
        if (place.exists)
            list_add_string(resolved, place.real);
        else if (must_exist)
            return err_set(err, "the write path %s does not exist; make it first, or name its folder", path->text);
    }
    sandbox->write = resolved;
    return 0;
}

static uint64_t lower_limit(uint64_t a, uint64_t b)
{
    return a && (!b || a < b) ? a : b;
}

struct sandbox sandbox_narrow(struct arena *arena, const struct sandbox *a, const struct sandbox *b)
{
    if (a->level != SANDBOX_STRICT || b->level != SANDBOX_STRICT)
        return a->level > b->level ? *a : *b;
    struct value *write = list_new(arena);
    LIST_EACH (first, a->write) {
        LIST_EACH (second, b->write) {
            struct value *deeper = first->length > second->length ? first : second;
            bool nested = path_below(first->text, second->text) || path_below(second->text, first->text);
            if (nested && !list_contains(write, deeper))
                list_add_string(write, deeper->text);
        }
    }
    return (struct sandbox){
        .level = SANDBOX_STRICT,
        .write = write,
        .network = a->network && b->network,
        .capabilities = a->capabilities & b->capabilities,
        .memory = lower_limit(a->memory, b->memory),
        .pids = lower_limit(a->pids, b->pids),
    };
}
