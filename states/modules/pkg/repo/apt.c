/* The repository provider for apt: finding a source among the host's, and planning its change. */
#include "common/base/text.h"
#include "common/fs/path.h"
#include "common/fs/stall.h"
#include "states/kit/file/steps.h"
#include "states/kit/tool.h"
#include "states/modules/pkg/repo/repo.h"
#include "states/modules/pkg/repo/sources.h"

/* "OWNER/NAME", or NULL. */
static const char *ppa_of(const struct repo_args *args)
{
    const char *named = args->ppa ? args->ppa : args->name;
    if (text_starts_with(named, "ppa:"))
        return named + strlen("ppa:");
    return args->ppa;
}

static bool is_of_ppa(struct arena *arena, const struct apt_source *source, const char *ppa)
{
    return strstr(source->uri, "ppa.launchpad") && strstr(source->uri, arena_printf(arena, "/%s/ubuntu", ppa));
}

static int parse_name(struct arena *arena, const char *name, struct apt_source *ret, struct err *err)
{
    const char *line = text_strip(arena, name);
    if (strpbrk(line, "\r\n") || !apt_source_parse(arena, line, ret))
        return err_set(err, "Name %s is not valid. This must be the complete repo entry as seen in the sources file",
                       name);
    return 0;
}

static int wanted_source(struct arena *arena, const struct repo_args *args, struct apt_source *ret, struct err *err)
{
    if (parse_name(arena, args->name, ret, err) < 0)
        return -1;
    ret->disabled = !repo_is_enabled(args);
    if (args->dist)
        ret->dist = args->dist;
    if (args->comps)
        ret->comps = comma_items(arena, args->comps);
    if (args->architectures)
        dict_set_string(ret->options, "arch", text_join(arena, comma_items(arena, args->architectures), ","));
    if (args->signedby)
        dict_set_string(ret->options, "signed-by", args->signedby);
    if (args->trusted.set && args->trusted.value)
        dict_set_string(ret->options, "trusted", "yes");
    else if (args->trusted.set)
        dict_remove(ret->options, "trusted");
    if (args->comments)
        ret->comment = text_strip(arena, text_join(arena, args->comments, " "));
    return check_one_line("A source", apt_source_format(arena, ret), err);
}

static bool shares_component(const struct apt_source *a, const struct apt_source *b)
{
    LIST_EACH (comp, a->comps) {
        if (list_contains(b->comps, comp))
            return true;
    }
    return a->comps->length == 0 || b->comps->length == 0;
}

static bool is_same_repository(struct arena *arena, const struct apt_source *a, const struct apt_source *b)
{
    return text_equal(a->type, b->type) && text_equal(a->dist, b->dist) &&
           text_equal(path_normal(arena, a->uri), path_normal(arena, b->uri)) && shares_component(a, b);
}

static bool same_members(struct arena *arena, const struct value *a, const struct value *b)
{
    struct value *left = comma_items(arena, a);
    struct value *right = comma_items(arena, b);
    list_sort(left);
    list_sort(right);
    return value_equal(left, right);
}

static bool same_option(struct arena *arena, const struct apt_source *a, const struct apt_source *b, const char *name)
{
    return same_members(arena, WORDS(arena, dict_text(a->options, name, "")),
                        WORDS(arena, dict_text(b->options, name, "")));
}

/* A stanza may have further fields, which a one-line name has no way to ask for. */
static bool is_as_wanted(struct arena *arena, const struct apt_source *source, const struct apt_source *wanted)
{
    DICT_EACH (option, wanted->options) {
        if (!same_option(arena, source, wanted, option->key->text))
            return false;
    }
    if (source->disabled != wanted->disabled || !same_members(arena, source->comps, wanted->comps))
        return false;
    if (source->stanza)
        return true;
    if (source->options->length != wanted->options->length)
        return false;
    const char *comment = source->comment ? source->comment : "";
    return !wanted->comment || text_equal(text_strip(arena, comment), text_strip(arena, wanted->comment));
}

/* One that is as wanted comes first, then one that is enabled: files often hold an old line as a comment. */
static const struct apt_source *find_source(const struct value *files, const struct apt_source *wanted)
{
    const struct apt_source *found = NULL;
    const struct value *sources = apt_sources(files);
    LIST_EACH (item, sources) {
        const struct apt_source *source = item->object;
        if (!is_same_repository(files->arena, source, wanted))
            continue;
        if (!wanted->disabled && is_as_wanted(files->arena, source, wanted))
            return source;
        if (!found || (found->disabled && !source->disabled))
            found = source;
    }
    return found;
}

static size_t count_sources(const struct value *files, const struct document *file, bool enabled_only)
{
    size_t count = 0;
    const struct value *sources = apt_sources(files);
    LIST_EACH (item, sources) {
        const struct apt_source *source = item->object;
        count += source->file == file && !(enabled_only && source->disabled);
    }
    return count;
}

static void plan_files(struct plan *plan, const struct value *files)
{
    DICT_EACH (entry, files) {
        struct document *file = entry->value->object;
        if (!document_changed(file))
            continue;
        if (count_sources(files, file, false) == 0 && !text_equal(file->path, APT_MAIN_FILE))
            plan_edit_file(plan, file->path, file->on_disk, NULL);
        else
            plan_save_document(plan, file, NULL);
    }
}

static int plan_ppa(struct plan *plan, const struct value *files, const char *ppa, struct err *err)
{
    const struct value *sources = apt_sources(files);
    LIST_EACH (item, sources) {
        const struct apt_source *source = item->object;
        if (is_of_ppa(plan->arena, source, ppa) && !source->disabled)
            return 0;
    }
    if (!proc_which(plan->arena, "add-apt-repository"))
        return err_set_kind(err, ERR_MISSING, "A PPA needs add-apt-repository: install software-properties-common");
    const char *name = arena_printf(plan->arena, "ppa:%s", ppa);
    struct effect *effect = effect_new(plan->arena, &pkgrepo_kind, name, NULL, NULL);
    /* The tool writes the files, so the journal has no copy. It also chooses their names: these stand for them. */
    effect->is_irreversible = true;
    effect_writes(effect, "/etc/apt/sources.list.d/ppa.list");
    effect_writes(effect, "/etc/apt/trusted.gpg.d/ppa.gpg");
    plan_tool(plan, effect, WORDS(plan->arena, "add-apt-repository", "-y", name), NULL);
    return 0;
}

static void place_source(const struct repo_args *args, const struct apt_source *found, struct document *file,
                         struct apt_source *wanted)
{
    if (found && !wanted->comment)
        wanted->comment = found->comment;
    bool in_place = found && !args->clean_file && (!args->file || found->file == file);
    if (found)
        apt_source_replace(found, in_place ? wanted : NULL);
    if (args->clean_file)
        document_set_text(file, value_string(file->arena, ""));
    if (!in_place)
        apt_source_add(file, wanted);
}

static int apt_plan_repo(struct plan *plan, const struct repo_args *args, struct repo_change *ret, struct err *err)
{
    struct arena *arena = plan->arena;
    struct value *files;
    struct document *file;
    struct apt_source wanted;
    if (apt_files_read(arena, &files, err) < 0)
        return -1;
    if (ppa_of(args))
        return plan_ppa(plan, files, ppa_of(args), err);
    if (args->clean_file && !args->file)
        return err_set_kind(err, ERR_USAGE, "clean_file needs file");
    if (wanted_source(arena, args, &wanted, err) < 0 ||
        apt_file(files, args->file ? args->file : APT_MAIN_FILE, &file, err) < 0)
        return -1;
    const struct apt_source *found = find_source(files, &wanted);
    bool is_in_file = found && found->file == file && !found->disabled;
    bool has_others_to_clean = args->clean_file && count_sources(files, file, true) > (size_t)is_in_file;
    bool settled = found && is_as_wanted(arena, found, &wanted) && !has_others_to_clean;
    const char *keyring = dict_text(wanted.options, "signed-by", "");
    /* signed-by may also hold fingerprints, or the key itself. */
    if (*keyring != '/')
        keyring = NULL;
    bool needs_key = !settled || (keyring && fs_access(keyring, F_OK) < 0);
    if (needs_key && apt_plan_key(plan, args, keyring, err) < 0)
        return -1;
    ret->before = found ? apt_source_describe(arena, found) : NULL;
    if (!settled) {
        place_source(args, found, file, &wanted);
        plan_files(plan, files);
    }
    found = find_source(files, &wanted);
    ret->after = found ? apt_source_describe(arena, found) : NULL;
    return 0;
}

static bool is_unwanted(struct arena *arena, const struct apt_source *source, const struct apt_source *unwanted,
                        const char *ppa)
{
    if (ppa)
        return is_of_ppa(arena, source, ppa);
    return is_same_repository(arena, source, unwanted) && same_option(arena, source, unwanted, "arch");
}

/* Takes the unwanted components out of one source. Returns whether there was one. */
static bool remove_one(const struct value *files, const struct apt_source *unwanted, const char *ppa)
{
    struct arena *arena = files->arena;
    const struct value *sources = apt_sources(files);
    LIST_EACH (item, sources) {
        const struct apt_source *source = item->object;
        if (!is_unwanted(arena, source, unwanted, ppa))
            continue;
        struct apt_source rest = *source;
        rest.comps = list_new(arena);
        rest.options = source->stanza ? dict_new(arena) : source->options;
        /* A name without components stands for all of them. */
        LIST_EACH (comp, source->comps) {
            if (list_length(unwanted->comps) > 0 && !list_contains(unwanted->comps, comp))
                list_add(rest.comps, comp);
        }
        apt_source_replace(source, rest.comps->length > 0 ? &rest : NULL);
        return true;
    }
    return false;
}

static int apt_plan_repo_removal(struct plan *plan, const struct repo_args *args, struct err *err)
{
    struct value *files;
    struct apt_source unwanted = { 0 };
    if (apt_files_read(plan->arena, &files, err) < 0)
        return -1;
    /* What is not a source is surely absent. Trees name yum repositories here, whatever the system. */
    if (!ppa_of(args) && !apt_source_parse(plan->arena, args->name, &unwanted))
        return 0;
    while (remove_one(files, &unwanted, ppa_of(args)))
        continue;
    plan_files(plan, files);
    if (plan->first)
        apt_plan_key_removal(plan, args);
    return 0;
}

static int apt_describe_repos(struct arena *arena, const char *name, struct value **ret, struct err *err)
{
    struct value *files;
    struct apt_source wanted;
    if (apt_files_read(arena, &files, err) < 0 || (name && parse_name(arena, name, &wanted, err) < 0))
        return -1;
    *ret = dict_new(arena);
    if (name) {
        const struct apt_source *found = find_source(files, &wanted);
        if (found)
            *ret = apt_source_describe(arena, found);
        return 0;
    }
    const struct value *sources = apt_sources(files);
    LIST_EACH (item, sources) {
        const struct apt_source *source = item->object;
        list_add(dict_child_list(*ret, source->uri), apt_source_describe(arena, source));
    }
    return 0;
}

const struct repo_provider apt_repos = {
    .refreshes = true,
    .plan = apt_plan_repo,
    .plan_removal = apt_plan_repo_removal,
    .describe = apt_describe_repos,
};
