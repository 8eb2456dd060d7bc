/* Enabling, disabling and removing entries. An edit outdates the list of sources, so each is followed by a new look. */
#include "states/modules/pkg/repo/changes.h"

#include "common/base/text.h"
#include "states/modules/pkg/repo/identity.h"

const struct apt_source *apt_find_source(const struct value *files, const struct apt_source *named)
{
    const struct apt_source *found = NULL;
    const struct value *sources = apt_sources(files);
    LIST_EACH (item, sources) {
        const struct apt_source *source = item->object;
        /* Files often hold an old line as a comment. */
        if (apt_overlaps(source, named) && (!found || (found->disabled && !source->disabled)))
            found = source;
    }
    return found;
}

/* A name without components stands for all of them. */
static struct value *named_comps(const struct apt_source *source, const struct apt_source *named)
{
    return named->comps->length > 0 ? words_within(source->comps, named->comps) : source->comps;
}

/* Takes these components out of a source, and puts `part`, which may be NULL, beside what is left of it. */
static void replace_comps(const struct apt_source *source, const struct value *comps, const struct apt_source *part)
{
    struct apt_source rest = apt_source_with(source, words_without(source->comps, comps));
    apt_source_replace(source, rest.comps->length > 0 ? &rest : NULL, part);
}

/* Returns whether that changed the source. */
static bool take_options(struct apt_source *source, const struct apt_request *request, bool only_of_release)
{
    bool changed = false;
    DICT_EACH (option, request->named.options) {
        const char *name = option->key->text;
        bool counts = only_of_release ? apt_is_release_option(name) : !source->stanza || apt_is_option(name);
        if (!counts || apt_option_is(source, name, option->value->text))
            continue;
        dict_put(source->options, option->key, option->value);
        changed = true;
    }
    if (request->is_untrusted && apt_boolean(dict_text(source->options, "trusted", ""), false)) {
        dict_remove(source->options, "trusted");
        changed = true;
    }
    return changed;
}

/* Gives the source all that the state says of it besides its components. Returns whether that changed it. */
static bool take_request(struct apt_source *source, const struct apt_request *request)
{
    struct arena *arena = request->files->arena;
    const struct apt_source *named = &request->named;
    bool changed = take_options(source, request, false) || source->disabled != named->disabled;
    source->disabled = named->disabled;
    if (!apt_is_reached_as(source, named)) {
        source->uri = named->uri;
        changed = true;
    }
    const char *comment = text_strip(arena, source->comment ? source->comment : "");
    if (named->comment && !source->stanza && !text_equal(comment, text_strip(arena, named->comment))) {
        source->comment = named->comment;
        changed = true;
    }
    return changed;
}

/* Returns whether it edited a source that disagreed with the options of the release that the state gives. */
static bool align_one_of_release(const struct apt_request *request)
{
    const struct value *sources = apt_sources(request->files);
    LIST_EACH (item, sources) {
        const struct apt_source *source = item->object;
        struct apt_source aligned = apt_source_with(source, source->comps);
        if (!source->disabled && apt_same_release(source, &request->named) && take_options(&aligned, request, true)) {
            apt_source_replace(source, &aligned, NULL);
            return true;
        }
    }
    return false;
}

/* The options that the enabled sources of the release have; NULL when there is no such source. */
static struct value *options_of_release(const struct apt_request *request)
{
    struct value *options = NULL;
    const struct value *sources = apt_sources(request->files);
    LIST_EACH (item, sources) {
        const struct apt_source *source = item->object;
        if (source->disabled || !apt_same_release(source, &request->named))
            continue;
        if (!options)
            options = dict_new(sources->arena);
        DICT_EACH (option, source->options) {
            if (apt_is_release_option(option->key->text))
                dict_put(options, option->key, option->value);
        }
    }
    return options;
}

static void join_release(struct apt_source *source, const struct value *release_options)
{
    if (!release_options)
        return;
    const struct value *names = dict_keys(release_options->arena, source->options);
    LIST_EACH (name, names) {
        if (apt_is_release_option(name->text) && !dict_lookup(release_options, name))
            dict_delete(source->options, name);
    }
    dict_update(source->options, release_options);
}

static bool is_in_right_file(const struct apt_source *source, const struct apt_request *request)
{
    return !request->belongs_in_file || source->file == request->file;
}

/* Of the named components, those that one of the `earlier` sources gives for an architecture of `source` too. */
static struct value *repeated_comps(const struct apt_source *source, const struct value *earlier, bool *any)
{
    struct value *repeated = list_new(earlier->arena);
    *any = false;
    LIST_EACH (item, earlier) {
        const struct apt_source *other = item->object;
        if (apt_overlaps(other, source) && apt_option_is(other, "arch", dict_text(source->options, "arch", ""))) {
            list_extend(repeated, words_within(source->comps, other->comps));
            *any = true;
        }
    }
    return repeated;
}

/*
 * Mends the first enabled source whose named entries are in the wrong file, repeat earlier ones or differ from the
 * request. Returns false when there is none, and `*kept` then lists the sources of those entries.
 */
static bool mend_one(const struct apt_request *request, struct value **kept)
{
    const struct apt_source *named = &request->named;
    const struct value *sources = apt_sources(request->files);
    *kept = list_new(sources->arena);
    LIST_EACH (item, sources) {
        const struct apt_source *source = item->object;
        if (source->disabled || !apt_overlaps(source, named))
            continue;
        struct apt_source part = apt_source_with(source, named_comps(source, named));
        bool repeats;
        const struct value *repeated = repeated_comps(&part, *kept, &repeats);
        if (!is_in_right_file(source, request)) {
            replace_comps(source, part.comps, NULL);
        } else if (repeats) {
            replace_comps(source, repeated, NULL);
        } else if (take_request(&part, request)) {
            replace_comps(source, part.comps, &part);
        } else {
            list_add(*kept, item);
            continue;
        }
        return true;
    }
    return false;
}

static struct value *missing_comps(const struct apt_source *named, const struct value *sources)
{
    struct value *missing = named->comps;
    LIST_EACH (item, sources)
        missing = words_without(missing, ((const struct apt_source *)item->object)->comps);
    return missing;
}

/* The disabled sources with named entries, in a file where the state would have them. */
static struct value *disabled_sources(const struct apt_request *request)
{
    const struct value *sources = apt_sources(request->files);
    struct value *found = list_new(sources->arena);
    LIST_EACH (item, sources) {
        const struct apt_source *source = item->object;
        if (source->disabled && apt_overlaps(source, &request->named) && is_in_right_file(source, request))
            list_add(found, item);
    }
    return found;
}

/* Takes from `model` what the state leaves open. */
static struct apt_source new_source(const struct apt_request *request, const struct apt_source *model,
                                    struct value *comps, const struct value *release_options)
{
    struct apt_source source = apt_source_with(model, comps);
    take_request(&source, request);
    join_release(&source, release_options);
    if (request->named.comment)
        source.comment = request->named.comment;
    return source;
}

int apt_enable(const struct apt_request *request, struct err *err)
{
    const struct apt_source *named = &request->named;
    while (align_one_of_release(request))
        continue;
    /* Both are asked before entries leave the wrong file, so that they arrive with their options. */
    const struct value *release_options = options_of_release(request);
    const struct apt_source *found = apt_find_source(request->files, named);
    struct value *kept;
    while (mend_one(request, &kept))
        continue;
    struct value *missing = missing_comps(named, kept);
    if (kept->length > 0 && missing->length == 0)
        return 0;
    if (kept->length > 0) {
        const struct apt_source *source = kept->items[0]->object;
        struct apt_source wider = apt_source_with(source, value_shallow_copy(kept->arena, source->comps));
        list_extend(wider.comps, missing);
        apt_source_replace(source, &wider, NULL);
        return 0;
    }
    bool moves = found && !found->disabled;
    const struct value *disabled = list_at(disabled_sources(request), 0);
    if (disabled && !moves) {
        struct apt_source revived = new_source(request, disabled->object, missing, release_options);
        replace_comps(disabled->object, missing, &revived);
        return 0;
    }
    struct apt_source source = new_source(request, moves ? found : named, missing, release_options);
    return apt_source_add(request->file, &source, err);
}

/* A source that is reached in another way is not meant: trees retire http:// beside a state for https://. */
static const struct apt_source *find_unwanted(const struct value *files, const struct apt_source *named,
                                              bool only_enabled)
{
    const struct value *sources = apt_sources(files);
    LIST_EACH (item, sources) {
        const struct apt_source *source = item->object;
        if (!(only_enabled && source->disabled) && apt_overlaps(source, named) && apt_is_reached_as(source, named))
            return source;
    }
    return NULL;
}

int apt_disable(const struct apt_request *request, struct err *err)
{
    const struct apt_source *named = &request->named;
    const struct apt_source *source;
    while ((source = find_unwanted(request->files, named, true))) {
        struct apt_source part = apt_source_with(source, named_comps(source, named));
        take_request(&part, request);
        replace_comps(source, part.comps, &part);
    }
    if (disabled_sources(request)->length > 0)
        return 0;
    return apt_source_add(request->file, named, err);
}

/* Takes the named architectures out of a source. Returns whether it still serves others. */
static bool drop_architectures(struct apt_source *source, const struct apt_source *named, const char *native)
{
    struct arena *arena = source->options->arena;
    const struct value *unwanted = apt_option_items(named, "arch");
    struct value *listed = apt_option_items(source, "arch");
    if (unwanted->length == 0)
        return false;
    if (listed->length > 0) {
        list_extend(listed, apt_option_items(source, "arch+"));
        dict_remove(source->options, "arch+");
        listed = words_without(listed, unwanted);
        dict_set_string(source->options, "arch", text_join(arena, listed, ","));
        return listed->length > 0;
    }
    struct value *left_out = apt_option_items(source, "arch-");
    list_extend(left_out, words_without(unwanted, left_out));
    dict_set_string(source->options, "arch-", text_join(arena, left_out, ","));
    return !list_contains_text(unwanted, native);
}

void apt_remove(const struct value *files, const struct apt_source *named, const char *native)
{
    const struct apt_source *source;
    while ((source = find_unwanted(files, named, false))) {
        struct apt_source part = apt_source_with(source, named_comps(source, named));
        replace_comps(source, part.comps, drop_architectures(&part, named, native) ? &part : NULL);
    }
}
