/* Finding the entries that differ between two crontabs, and bringing earlier entries back. */
#include "states/modules/cron/effects.h"

#include "common/base/text.h"
#include "states/job/job.h"
#include "states/modules/cron/tool.h"

/* The journal runs crontab twice for each effect, so a larger change is recorded as one of the whole table. */
#define ENTRY_EFFECTS_MAX 200

/* Stored in journals. */
static const char *const type_names[] = { [CRON_JOB] = "job", [CRON_VARIABLE] = "variable", [CRON_OTHER] = "other" };

static const char *entry_key(struct arena *arena, const struct cron_entry *entry)
{
    return text_concat(arena, type_names[entry->type], " ", entry->name, NULL);
}

static const char *thing_key(struct arena *arena, const struct thing *thing)
{
    return text_concat(arena, dict_text(thing->where, "type", "job"), " ", thing->name, NULL);
}

/* By key, lists of the entries as objects. */
static struct value *copies_by_key(struct arena *arena, const struct crontab *crontab)
{
    struct value *copies = dict_new(arena);
    LIST_EACH (item, crontab->entries)
        list_add(dict_child_list(copies, entry_key(arena, item->object)), item);
    return copies;
}

static struct value *value_of_copies(struct arena *arena, const struct value *copies)
{
    struct value *texts = list_new(arena);
    LIST_EACH (item, copies) {
        const struct cron_entry *entry = item->object;
        list_add_string(texts, text_join(arena, entry->lines, "\n"));
    }
    return copies ? texts : value_null();
}

static int read_entry(struct job *job, struct arena *arena, const struct thing *thing, struct value **ret,
                      struct err *err)
{
    struct crontab crontab;
    if (crontab_read(job, arena, dict_text(thing->where, "user", "root"), &crontab, err) < 0)
        return -1;
    *ret = value_of_copies(arena, dict_get(copies_by_key(arena, &crontab), thing_key(arena, thing)));
    return 0;
}

/* Puts an entry at its old line, or as near as the entries allow, and on its old side of the marker. */
static void insert_at_line(struct crontab *crontab, size_t line, bool managed, const char *text)
{
    size_t place = 0;
    size_t lines_above = 0;
    LIST_EACH (item, crontab->entries) {
        const struct cron_entry *entry = item->object;
        bool is_marker = value_is_text(list_at(entry->lines, 0), CRON_MARKER);
        if (is_marker && !managed)
            break;
        if (lines_above < line || is_marker)
            place = item_index + 1;
        lines_above += entry->lines->length;
    }
    crontab_insert(crontab, place, text_split(crontab->entries->arena, text, "\n"));
}

/* An entry that was only edited is edited back where it is now. */
static bool restore_in_place(struct arena *arena, const struct value *copies, const struct restoration *restoration)
{
    if (list_length(copies) != 1 || list_length(restoration->earlier) != 1)
        return false;
    struct cron_entry *entry = copies->items[0]->object;
    if (entry->is_managed != dict_flag(list_at(dict_get(restoration->thing.where, "places"), 0), "managed", true))
        return false;
    entry->lines = text_split(arena, restoration->earlier->items[0]->text, "\n");
    return true;
}

/* The text of a table with these entries as they were. */
static const char *with_earlier_entries(struct arena *arena, const char *text, const struct restoration *all,
                                        size_t count)
{
    struct crontab crontab = crontab_parse(arena, NULL, text);
    const struct value *present = copies_by_key(arena, &crontab);
    struct value *insertions = list_new(arena); /* each is [line, managed, text], which sorts by line */
    for (size_t index = 0; index < count; index++) {
        const struct value *copies = dict_get(present, thing_key(arena, &all[index].thing));
        if (count == 1 && restore_in_place(arena, copies, all))
            break;
        LIST_EACH (item, copies)
            cron_entry_remove(item->object);
        LIST_EACH (copy, all[index].earlier) {
            const struct value *place = list_at(dict_get(all[index].thing.where, "places"), copy_index);
            struct value *insertion = list_new(arena);
            list_add(insertion, value_int(arena, dict_int(place, "line", INT32_MAX)));
            list_add(insertion, value_bool(dict_flag(place, "managed", true)));
            list_add_string(insertion, copy->text);
            list_add(insertions, insertion);
        }
    }
    list_sort(insertions);
    LIST_EACH (insertion, insertions) {
        struct value **parts = insertion->items;
        insert_at_line(&crontab, (size_t)parts[0]->integer, parts[1]->boolean, parts[2]->text);
    }
    return crontab_render(&crontab);
}

struct first_places {
    struct value *by_entry;
};

/*
 * How to find an entry, and where its copies stood. That is no part of its value, because the entries of others move
 * it. It stays the same throughout a job, so that two changes of an entry are changes of one thing.
 */
static struct value *where_of(struct plan *plan, const char *user, const struct cron_entry *entry,
                              const struct value *old_copies)
{
    struct arena *arena = plan->job->arena;
    struct first_places *first = JOB_CACHE(plan->job, struct first_places);
    if (!first->by_entry)
        first->by_entry = dict_new(arena);
    struct value *where = dict_child(dict_child(first->by_entry, user), entry_key(plan->arena, entry));
    if (where->length > 0)
        return where;
    dict_set_string(where, "user", user);
    dict_set_string(where, "type", type_names[entry->type]);
    LIST_EACH (item, old_copies) {
        const struct cron_entry *copy = item->object;
        struct value *place = dict_new(arena);
        dict_set_int(place, "line", (int64_t)copy->first_line);
        dict_set_bool(place, "managed", copy->is_managed);
        list_add(dict_child_list(where, "places"), place);
    }
    return where;
}

/* As objects, one effect for each entry that differs. */
static struct value *entry_effects(struct plan *plan, const struct crontab *crontab, const struct kind *kind,
                                   const char *text)
{
    struct arena *arena = plan->arena;
    struct crontab old_table = crontab_parse(arena, crontab->user, crontab->text);
    struct crontab new_table = crontab_parse(arena, crontab->user, text);
    const struct value *old = copies_by_key(arena, &old_table);
    const struct value *new = copies_by_key(arena, &new_table);
    struct value *either = value_shallow_copy(arena, old);
    dict_update(either, new);
    struct value *effects = list_new(arena);
    DICT_EACH (copies, either) {
        const struct cron_entry *entry = copies->value->items[0]->object;
        struct value *before = value_of_copies(arena, dict_lookup(old, copies->key));
        struct value *after = value_of_copies(arena, dict_lookup(new, copies->key));
        if (value_equal(before, after))
            continue;
        const struct kind *own = entry->type == CRON_OTHER ? &cron_line_kind : kind;
        struct effect *effect = effect_new(arena, own, entry->name, before, after);
        effect->thing.where = where_of(plan, crontab->user, entry, dict_lookup(old, copies->key));
        list_add(effects, value_object(arena, NULL, effect));
    }
    return effects;
}

/* Whether taking the effects back from the `new` text gives the `old` one. */
static bool effects_lead_back(struct arena *arena, const struct value *effects, const char *old, const char *new)
{
    if (effects->length > ENTRY_EFFECTS_MAX)
        return false;
    struct restoration *all = arena_array(arena, effects->length, sizeof *all);
    LIST_EACH (item, effects) {
        const struct effect *effect = item->object;
        all[item_index] = (struct restoration){ .thing = effect->thing, .earlier = effect->before };
    }
    return text_equal(with_earlier_entries(arena, new, all, effects->length), old);
}

/* A NULL `text` removes the table. */
static struct step *plan_whole_table(struct plan *plan, const struct crontab *crontab, const char *text)
{
    struct value *before = value_string(plan->arena, crontab->text);
    struct value *after = value_string(plan->arena, text ? text : "");
    return plan_crontab_install(plan, crontab, effect_new(plan->arena, &crontab_kind, crontab->user, before, after),
                                text);
}

struct step *plan_crontab(struct plan *plan, const struct crontab *crontab, const struct kind *kind, const char *text)
{
    const struct value *effects = entry_effects(plan, crontab, kind, text ? text : "");
    bool may_reorder = kind == &cron_line_kind && text;
    if (effects->length == 0 || (may_reorder && !effects_lead_back(plan->arena, effects, crontab->text, text)))
        return plan_whole_table(plan, crontab, text);
    struct step *step = plan_crontab_install(plan, crontab, effects->items[0]->object, text);
    for (size_t index = 1; index < effects->length; index++)
        step_also(step, effects->items[index]->object);
    return step;
}

/* Whether the marker is all that would go, while jobs that states have added since stand below it. */
static bool is_marker_in_use(const struct crontab *crontab, const struct restoration *all, size_t count)
{
    if (count != 1 || !text_equal(all->thing.name, CRON_MARKER) || !value_is_none(all->earlier))
        return false;
    LIST_EACH (item, crontab->entries) {
        const struct cron_entry *entry = item->object;
        if (entry->is_managed && dict_text(entry->fields, "identifier", NULL))
            return true;
    }
    return false;
}

static int restore_entries(struct plan *plan, const struct restoration *all, size_t count, struct err *err)
{
    struct crontab crontab;
    if (crontab_read(plan->job, plan->arena, dict_text(all->thing.where, "user", "root"), &crontab, err) < 0)
        return -1;
    const char *text = with_earlier_entries(plan->arena, crontab.text, all, count);
    if (!text_equal(text, crontab.text) && !is_marker_in_use(&crontab, all, count))
        plan_crontab(plan, &crontab, all->thing.kind, *text ? text : NULL);
    return 0;
}

static int read_table(struct job *job, struct arena *arena, const struct thing *thing, struct value **ret,
                      struct err *err)
{
    struct crontab crontab;
    if (crontab_read(job, arena, thing->name, &crontab, err) < 0)
        return -1;
    *ret = value_string(arena, crontab.text);
    return 0;
}

static int restore_table(struct plan *plan, const struct restoration *restoration, struct err *err)
{
    struct crontab crontab;
    if (crontab_read(plan->job, plan->arena, restoration->thing.name, &crontab, err) < 0)
        return -1;
    const char *text = restoration->earlier->text;
    if (!text_equal(text, crontab.text))
        plan_whole_table(plan, &crontab, *text ? text : NULL);
    return 0;
}

/* Unless a job has an identifier, its name is its command line. */
const struct kind cron_kind = {
    .name = "cron",
    .inverse = INVERSE_RESTORE,
    .name_is_secret = true,
    .read = read_entry,
    .restore_together = restore_entries,
};
REGISTER_KIND(cron_kind);

const struct kind cron_env_kind = {
    .name = "cron_env",
    .inverse = INVERSE_RESTORE,
    .read = read_entry,
    .restore_together = restore_entries,
};
REGISTER_KIND(cron_env_kind);

const struct kind cron_line_kind = {
    .name = "cron_line",
    .inverse = INVERSE_RESTORE,
    .name_is_secret = true,
    .read = read_entry,
    .restore_together = restore_entries,
};
REGISTER_KIND(cron_line_kind);

const struct kind crontab_kind = {
    .name = "crontab",
    .inverse = INVERSE_RESTORE,
    .read = read_table,
    .restore = restore_table,
};
REGISTER_KIND(crontab_kind);
