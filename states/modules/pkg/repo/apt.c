/* The repository provider for apt: from a state's arguments to the edits of source files and keyrings. */
#include "common/base/text.h"
#include "common/fs/path.h"
#include "states/kit/file/steps.h"
#include "states/kit/tool.h"
#include "states/modules/pkg/repo/changes.h"
#include "states/modules/pkg/repo/identity.h"
#include "states/modules/pkg/repo/keys.h"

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

/* A YAML block may spread one source over several lines. */
static bool parse_one_source(struct arena *arena, const char *name, struct apt_source *ret)
{
    const char *line = text_strip(arena, name);
    if (!apt_source_parse(arena, line, ret) || (ret->comment && strpbrk(ret->comment, "\r\n")))
        return false;
    return !list_contains_text(ret->comps, "deb") && !list_contains_text(ret->comps, "deb-src");
}

static int parse_name(struct arena *arena, const char *name, struct apt_source *ret, struct err *err)
{
    if (!parse_one_source(arena, name, ret))
        return err_set(err, "Name %s is not valid. This must be the complete repo entry as seen in the sources file",
                       name);
    return 0;
}

static void take_identity_arguments(struct arena *arena, const struct repo_args *args, struct apt_source *source)
{
    if (args->dist)
        source->dist = args->dist;
    if (args->comps)
        source->comps = text_words(arena, text_join(arena, comma_items(arena, args->comps), " "));
    const struct value *architectures =
        text_words(arena, text_join(arena, comma_items(arena, args->architectures), " "));
    if (architectures->length > 0)
        dict_set_string(source->options, "arch", text_join(arena, architectures, ","));
}

/* One line that apt cannot read stops it from using any source. */
static int check_source(struct arena *arena, const struct apt_source *source, struct err *err)
{
    const char *line = apt_source_format(arena, source, NULL);
    struct apt_source read;
    if (check_one_line("A source", line, err) < 0)
        return -1;
    if (text_ends_with(source->dist, "/") != (source->comps->length == 0))
        return err_set_kind(err, ERR_USAGE, "A source needs either components, or a suite that ends in a slash");
    bool is_readable = apt_source_parse(arena, line, &read) && value_equal(read.comps, source->comps) &&
                       value_equal(read.options, source->options);
    DICT_EACH (option, source->options)
        is_readable = is_readable && option->value->length > 0;
    if (!is_readable)
        return err_set_kind(err, ERR_USAGE, "An option, the suite or a component is empty or holds a blank");
    return 0;
}

static int wanted_source(struct arena *arena, const struct repo_args *args, struct apt_source *ret, struct err *err)
{
    if (parse_name(arena, args->name, ret, err) < 0)
        return -1;
    ret->disabled = !repo_is_enabled(args);
    take_identity_arguments(arena, args, ret);
    if (!text_is_empty(args->signedby))
        dict_set_string(ret->options, "signed-by", args->signedby);
    if (args->trusted.set && args->trusted.value)
        dict_set_string(ret->options, "trusted", "yes");
    else if (args->trusted.set)
        dict_remove(ret->options, "trusted");
    if (args->comments)
        ret->comment = text_strip(arena, text_join(arena, args->comments, " "));
    return check_source(arena, ret, err);
}

static int make_request(struct arena *arena, const struct repo_args *args, struct value *files, struct apt_request *ret,
                        struct err *err)
{
    const char *path = args->file ? path_normal(arena, args->file) : APT_MAIN_FILE;
    *ret = (struct apt_request){ .files = files, .belongs_in_file = args->file != NULL };
    if (args->clean_file && !args->file)
        return err_set_kind(err, ERR_USAGE, "clean_file needs file");
    if (!apt_reads_file(arena, path))
        return err_set_kind(err, ERR_USAGE,
                            "apt would not read %s. Give a .list or .sources file in /etc/apt/sources.list.d, with "
                            "only letters, digits, _, - and . in its name",
                            path);
    if (wanted_source(arena, args, &ret->named, err) < 0)
        return -1;
    /* A keyring guards nothing while the source is trusted. */
    bool asks_for_signature = args->trusted.set || dict_get(ret->named.options, "signed-by");
    ret->is_untrusted = asks_for_signature && !dict_get(ret->named.options, "trusted");
    return apt_file(files, path, &ret->file, err);
}

static bool is_release_in_other_files(const struct value *sources, const struct apt_source *source)
{
    LIST_EACH (item, sources) {
        const struct apt_source *other = item->object;
        if (other->file != source->file && !other->disabled && apt_same_release(other, source))
            return true;
    }
    return false;
}

/* Under clean_file: whether the file gives apt an entry or an option that the state does not name. */
static bool holds_others(const struct apt_request *request)
{
    const struct value *sources = apt_sources(request->files);
    LIST_EACH (item, sources) {
        const struct apt_source *source = item->object;
        if (source->file != request->file || source->disabled)
            continue;
        if (!apt_overlaps(source, &request->named) || words_without(source->comps, request->named.comps)->length > 0)
            return true;
        /* A stanza may have further fields, which a one-line name has no way to ask for. */
        DICT_EACH (option, source->options) {
            if (!source->stanza && !dict_lookup(request->named.options, option->key) &&
                !(apt_is_release_option(option->key->text) && is_release_in_other_files(sources, source)))
                return true;
        }
    }
    return false;
}

static void plan_files(struct plan *plan, const struct value *files)
{
    DICT_EACH (entry, files) {
        struct document *file = entry->value->object;
        if (!document_changed(file))
            continue;
        bool is_empty = !*text_strip(plan->arena, document_text(file)->text);
        if (is_empty && !text_equal(file->path, APT_MAIN_FILE))
            plan_edit_file(plan, file->path, file->on_disk, NULL);
        else
            plan_save_document(plan, file, NULL);
    }
}

static const struct apt_source *find_of_ppa(const struct value *files, const char *ppa, bool only_enabled)
{
    const struct value *sources = apt_sources(files);
    LIST_EACH (item, sources) {
        const struct apt_source *source = item->object;
        if (is_of_ppa(files->arena, source, ppa) && !(only_enabled && source->disabled))
            return source;
    }
    return NULL;
}

static int plan_disabled_ppa(struct plan *plan, const struct value *files, const char *ppa)
{
    const struct apt_source *source;
    while ((source = find_of_ppa(files, ppa, true))) {
        struct apt_source disabled = *source;
        disabled.disabled = true;
        apt_source_replace(source, &disabled, NULL);
    }
    plan_files(plan, files);
    return 0;
}

static int plan_ppa(struct plan *plan, const struct value *files, const char *ppa, struct err *err)
{
    if (find_of_ppa(files, ppa, true))
        return 0;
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

static int ask_native_architecture(struct plan *plan, const char **ret, struct err *err)
{
    return tool_ask(plan->job, plan->arena, WORDS(plan->arena, "dpkg", "--print-architecture"), ret, err);
}

/* A source for a foreign architecture must neither replace nor stand in for one that lists none. */
static bool needs_native_architecture(const struct apt_request *request)
{
    bool lists_some = dict_get(request->named.options, "arch") != NULL;
    if (request->named.disabled && !lists_some)
        return false;
    const struct value *sources = apt_sources(request->files);
    LIST_EACH (item, sources) {
        const struct apt_source *source = item->object;
        if (apt_overlaps(source, &request->named) && (dict_get(source->options, "arch") != NULL) != lists_some)
            return true;
    }
    return false;
}

static int apt_plan_repo(struct plan *plan, const struct repo_args *args, struct repo_change *ret, struct err *err)
{
    struct arena *arena = plan->arena;
    struct value *files;
    struct apt_request request;
    if (apt_files_read(arena, &files, err) < 0)
        return -1;
    if (ppa_of(args) && !repo_is_enabled(args))
        return plan_disabled_ppa(plan, files, ppa_of(args));
    if (ppa_of(args))
        return plan_ppa(plan, files, ppa_of(args), err);
    if (make_request(arena, args, files, &request, err) < 0)
        return -1;
    if (needs_native_architecture(&request) && ask_native_architecture(plan, &request.named.native, err) < 0)
        return -1;
    const struct apt_source *found = apt_find_source(files, &request.named);
    ret->before = found ? apt_source_describe(arena, found) : NULL;
    if (args->clean_file && holds_others(&request))
        document_set_text(request.file, value_string(arena, ""));
    if ((request.named.disabled ? apt_disable(&request, err) : apt_enable(&request, err)) < 0)
        return -1;
    found = apt_find_source(files, &request.named);
    if (!found)
        return err_set_kind(err, ERR_USAGE, "Its options leave out all of its architectures");
    ret->after = apt_source_describe(arena, found);
    if (!request.named.disabled) {
        if (apt_boolean(dict_text(found->options, "trusted", ""), false) && !dict_get(request.named.options, "trusted"))
            plan_warn(plan, "The source keeps its trusted=yes, so apt checks no signature. `trusted: False` ends that");
        bool names_keyring = dict_get(request.named.options, "signed-by") != NULL;
        if (apt_plan_key(plan, args, found, names_keyring, apt_sources(files), err) < 0)
            return -1;
    }
    /* A source that moves is written to its new file before it leaves the old one. */
    struct value *in_order = dict_new(arena);
    dict_set(in_order, request.file->path, dict_get(files, request.file->path));
    dict_update(in_order, files);
    plan_files(plan, in_order);
    return 0;
}

static int remove_named(struct plan *plan, const struct repo_args *args, const struct value *files, struct err *err)
{
    struct apt_source named;
    const char *native = NULL;
    /* What is not a source is surely absent. Trees name yum repositories here, whatever the system. */
    if (!apt_source_parse(plan->arena, args->name, &named))
        return 0;
    if (parse_name(plan->arena, args->name, &named, err) < 0)
        return -1;
    take_identity_arguments(plan->arena, args, &named);
    if (dict_get(named.options, "arch") && ask_native_architecture(plan, &native, err) < 0)
        return -1;
    apt_remove(files, &named, native);
    return 0;
}

static int apt_plan_repo_removal(struct plan *plan, const struct repo_args *args, struct err *err)
{
    struct value *files;
    if (apt_files_read(plan->arena, &files, err) < 0)
        return -1;
    const struct value *before = apt_sources(files);
    const struct apt_source *source;
    while (ppa_of(args) && (source = find_of_ppa(files, ppa_of(args), false)))
        apt_source_replace(source, NULL, NULL);
    if (!ppa_of(args) && remove_named(plan, args, files, err) < 0)
        return -1;
    plan_files(plan, files);
    return apt_plan_key_removal(plan, args, before, apt_sources(files), err);
}

static int apt_describe_repos(struct arena *arena, const char *name, struct value **ret, struct err *err)
{
    struct value *files;
    struct apt_source wanted;
    if (apt_files_read(arena, &files, err) < 0 || (name && parse_name(arena, name, &wanted, err) < 0))
        return -1;
    *ret = dict_new(arena);
    if (name) {
        const struct apt_source *found = apt_find_source(files, &wanted);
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
