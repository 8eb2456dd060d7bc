/* The host states and the hosts functions. */
#include "common/base/text.h"
#include "states/kit/steps.h"
#include "states/modules/hosts/table.h"

/* A name with the list of its addresses, and an address with the list of its names. */
static const struct kind host_kind = { .name = "host", .inverse = INVERSE_FILES };
REGISTER_KIND(host_kind);
static const struct kind host_address_kind = { .name = "host_address", .inverse = INVERSE_FILES };
REGISTER_KIND(host_address_kind);

struct hosts_args {
    const char *name;
    const char *comment;
    struct value *addresses;
    struct value *hostnames;
    bool clean;
};

static int hosts_open(struct job *job, struct arena *arena, struct document **ret, struct err *err)
{
    return document_read(arena, dict_text(job->opts, "hosts.file", "/etc/hosts"), DOCUMENT_MAY_BE_MISSING, ret, err);
}

/* Saves the file, which has been edited for this name. */
static struct step *plan_name(struct plan *plan, struct document *hosts, const char *name)
{
    struct document *stored = document_from_text(plan->arena, hosts->path, hosts->stored, 0);
    struct value *before = hosts_addresses_of(stored, name);
    struct value *after = hosts_addresses_of(hosts, name);
    return step_also(plan_save_document(plan, hosts, NULL), effect_new(plan->arena, &host_kind, name, before, after));
}

struct report {
    struct value *changes;
    struct value *done;
    struct value *pending;
    size_t settled; /* their comments come first */
};

static void report(struct report *report, const char *kind, const char *address, const char *item, const char *done,
                   const char *pending)
{
    list_add_string(dict_child_list(dict_child(report->changes, kind), address), item);
    list_add_string(report->done, done);
    list_add_string(report->pending, pending);
}

static void add_pair(struct document *hosts, const char *address, const struct hosts_args *args, struct report *out)
{
    struct arena *arena = hosts->arena;
    const char *pair = arena_printf(arena, "%s (%s)", args->name, address);
    bool present = !hosts_add_names(hosts, address, args->name);
    bool comment_due = !text_is_empty(args->comment) && hosts_set_comment(hosts, address, args->name, args->comment);
    if (!present) {
        report(out, "added", address, args->name, arena_printf(arena, "Added host %s", pair),
               arena_printf(arena, "Host %s would be added", pair));
    }
    if (comment_due) {
        report(out, "comment_added", address, args->comment,
               arena_printf(arena, "Set comment for host %s (%s)", address, args->comment),
               arena_printf(arena, "Comment for %s (%s) would be added", address, args->comment));
    }
    if (present && !comment_due) {
        struct value *comment = value_printf(arena, "Host %s already present", pair);
        list_insert(out->done, out->settled, comment);
        list_insert(out->pending, out->settled++, comment);
    }
}

static int check_name(const char *name, struct err *err)
{
    if (!name[strspn(name, TEXT_WHITESPACE)] || strpbrk(name, "\r\n#"))
        return err_set(err, "'%s' is not a host name", name);
    return 0;
}

static bool is_among(struct arena *arena, const struct value *addresses, const char *address)
{
    LIST_EACH (other, addresses) {
        if (hosts_same_address(arena, other->text, address))
            return true;
    }
    return false;
}

static int host_present(struct plan *plan, const void *bound, struct err *err)
{
    const struct hosts_args *args = bound;
    struct arena *arena = plan->arena;
    struct document *hosts;
    if (check_name(args->name, err) < 0 || check_one_line("comment", args->comment, err) < 0 ||
        hosts_open(plan->job, arena, &hosts, err) < 0)
        return -1;
    struct report out = { dict_new(arena), list_new(arena), list_new(arena), 0 };
    const struct value *addresses = string_items(arena, args->addresses);
    LIST_EACH (address, addresses) {
        if (!hosts_is_address(arena, address->text))
            return err_set(err, "Invalid IP Address for %s (%s)", args->name, address->text);
        add_pair(hosts, address->text, args, &out);
    }
    const struct value *listed = hosts_addresses_of(hosts, args->name);
    LIST_EACH (address, listed) {
        const char *other = address->text;
        if (is_among(arena, addresses, other))
            continue;
        if (!args->clean) {
            plan_warn(plan,
                      "Host %s present for IP address %s. To get rid of this warning, either run this state with "
                      "'clean' set to True to remove %s from %s, or add %s to the 'ip' argument.",
                      args->name, other, args->name, other, other);
            continue;
        }
        hosts_remove_names(hosts, other, args->name);
        report(&out, "removed", other, args->name, arena_printf(arena, "Removed host %s (%s)", args->name, other),
               arena_printf(arena, "Host %s (%s) would be removed", args->name, other));
    }
    if (out.changes->length > 0)
        plan_name(plan, hosts, args->name)->changes = out.changes;
    plan->comment = text_join(arena, out.done, "\n");
    plan->unchanged_comment = plan->comment;
    plan->dry_comment = text_join(arena, out.pending, "\n");
    return 0;
}

static int host_absent(struct plan *plan, const void *bound, struct err *err)
{
    const struct hosts_args *args = bound;
    struct document *hosts;
    if (check_name(args->name, err) < 0 || hosts_open(plan->job, plan->arena, &hosts, err) < 0)
        return -1;
    const struct value *addresses = string_items(plan->arena, args->addresses);
    struct value *done = list_new(plan->arena);
    struct value *pending = list_new(plan->arena);
    LIST_EACH (address, addresses) {
        bool present = hosts_remove_names(hosts, address->text, args->name);
        const char *pair = arena_printf(plan->arena, "%s (%s)", args->name, address->text);
        if (present) {
            list_add(done, value_printf(plan->arena, "Removed host %s", pair));
            list_add(pending, value_printf(plan->arena, "Host %s needs to be removed", pair));
        } else {
            struct value *comment = value_printf(plan->arena, "Host %s already absent", pair);
            list_add(done, comment);
            list_add(pending, comment);
        }
    }
    if (document_changed(hosts))
        dict_set_string(plan_name(plan, hosts, args->name)->changes, "host", args->name);
    plan->comment = text_join(plan->arena, done, "\n");
    plan->unchanged_comment = plan->comment;
    plan->dry_comment = text_join(plan->arena, pending, "\n");
    return 0;
}

static int host_only(struct plan *plan, const void *bound, struct err *err)
{
    const struct hosts_args *args = bound;
    struct document *hosts;
    if (!hosts_is_address(plan->arena, args->name))
        return err_set(err, "'%s' is not an IP address", args->name);
    if (check_one_line("comment", args->comment, err) < 0 || hosts_open(plan->job, plan->arena, &hosts, err) < 0)
        return -1;
    struct value *names = text_words(plan->arena, text_join(plan->arena, args->hostnames, " "));
    const char *old = text_join(plan->arena, hosts_names_of(hosts, args->name), " ");
    const char *new = text_join(plan->arena, names, " ");
    if (strchr(new, '#'))
        return err_set(err, "'%s' is not a list of host names", new);
    if (!text_equal(old, new))
        hosts_set_names(hosts, args->name, names);
    if (!text_is_empty(args->comment))
        hosts_set_comment(hosts, args->name, new, args->comment);
    if (!document_changed(hosts))
        return plan_unchanged(plan, "IP address %s already set to \"%s\"", args->name, new);
    struct effect *effect =
        effect_new(plan->arena, &host_address_kind, args->name, text_words(plan->arena, old), names);
    struct step *step = step_also(plan_save_document(plan, hosts, NULL), effect);
    struct value *change = dict_child(step->changes, args->name);
    dict_set_string(change, "old", old);
    dict_set_string(change, "new", new);
    plan_comment(plan, "successfully changed %s from \"%s\" to \"%s\"", args->name, old, new);
    plan_dry_comment(plan, "Would change %s from \"%s\" to \"%s\"", args->name, old, new);
    return 0;
}

#define TAKING(...) SIGNATURE(hosts_args, ((const struct param[]){ __VA_ARGS__ }))
#define NAME_PARAM(name_, doc_) PARAM_NAMED(hosts_args, name, name_, P_STRING, .required = true, .doc = (doc_))
#define ADDRESSES_PARAM                                                                                                \
    PARAM_NAMED(hosts_args, addresses, "ip", P_LIST, .required = true, .doc = "One or more addresses.")
#define NAMES_PARAM(name_) PARAM_NAMED(hosts_args, hostnames, name_, P_LIST, .required = true, .doc = "The host names.")
#define COMMENT_PARAM PARAM(hosts_args, comment, P_STRING, .doc = "Text for the end of the line.")

static const struct state host_states[] = {
    { "host.present", host_present,
      .signature = TAKING(NAME_PARAM("name", "The host name."), ADDRESSES_PARAM, COMMENT_PARAM,
                          PARAM(hosts_args, clean, P_BOOL, .doc = "Remove the name from all other addresses.")),
      .manages = &host_kind, .doc = "Keep a name in /etc/hosts." },
    { "host.absent", host_absent, .signature = TAKING(NAME_PARAM("name", "The host name."), ADDRESSES_PARAM),
      .manages = &host_kind, .traits = STATE_DRY_RUN_OMITS_CHANGES, .doc = "Keep a name out of /etc/hosts." },
    { "host.only", host_only, .signature = TAKING(NAME_PARAM("name", "The address."), NAMES_PARAM("hostnames")),
      .manages = &host_address_kind, .traits = STATE_DRY_RUN_OMITS_CHANGES,
      .doc = "Keep exactly these names for an address in /etc/hosts." },
};
REGISTER_STATES(host_states);

enum {
    LIST,
    GET_IP,
    GET_ALIAS,
    HAS_PAIR
};

static int look_up(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct hosts_args *args = bound;
    struct document *hosts;
    if (hosts_open(call->job, call->arena, &hosts, err) < 0)
        return -1;
    if (call->function->variant == LIST)
        *ret = hosts_by_address(hosts);
    if (call->function->variant == GET_ALIAS)
        *ret = hosts_names_of(hosts, args->name);
    if (call->function->variant == HAS_PAIR) {
        bool all = true;
        const struct value *names = string_items(call->arena, args->hostnames);
        LIST_EACH (name, names)
            all &= hosts_has_names(hosts, args->name, name->text);
        *ret = value_bool(all);
    }
    if (call->function->variant == GET_IP) {
        struct value *first = list_at(hosts_addresses_of(hosts, args->name), 0);
        *ret = first ? first : value_string(call->arena, "");
    }
    return 0;
}

enum {
    ADD,
    REMOVE,
    SET
};

static int change(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    static state_planner *const planners[] = { [ADD] = host_present, [REMOVE] = host_absent, [SET] = host_only };
    *ret = value_bool(true);
    return call_planner(call, planners[call->function->variant], bound, NULL, err) < 0 ? -1 : 0;
}

static const struct function hosts_functions[] = {
    { "hosts.list_hosts", look_up, .variant = LIST, .doc = "Return /etc/hosts by address." },
    { "hosts.get_ip", look_up, TAKING(NAME_PARAM("host", "The host name.")), .variant = GET_IP,
      .doc = "Return a name's address in /etc/hosts." },
    { "hosts.get_alias", look_up, TAKING(NAME_PARAM("ip", "The address.")), .variant = GET_ALIAS,
      .doc = "Return an address's names in /etc/hosts." },
    { "hosts.has_pair", look_up, TAKING(NAME_PARAM("ip", "The address."), NAMES_PARAM("alias")), .variant = HAS_PAIR,
      .doc = "Return whether the address has the names." },
    { "hosts.add_host", change, TAKING(ADDRESSES_PARAM, NAME_PARAM("alias", "The host name.")), .variant = ADD,
      .doc = "Add a name to an address." },
    { "hosts.rm_host", change, TAKING(ADDRESSES_PARAM, NAME_PARAM("alias", "The host name.")), .variant = REMOVE,
      .doc = "Remove a name from an address." },
    { "hosts.set_host", change, TAKING(NAME_PARAM("ip", "The address."), NAMES_PARAM("alias"), COMMENT_PARAM),
      .variant = SET, .doc = "Replace the names of an address." },
};
REGISTER_FUNCTIONS(hosts_functions);
