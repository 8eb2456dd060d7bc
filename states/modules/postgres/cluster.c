/* postgres_cluster and its functions, through the tools of Debian's postgresql-common. */
#include "common/base/text.h"
#include "common/fs/path.h"
#include "states/kit/steps.h"
#include "states/kit/tool.h"

/* Those of pg_lsclusters. */
enum column {
    COLUMN_VERSION,
    COLUMN_NAME,
    COLUMN_PORT,
    COLUMN_STATUS,
    COLUMN_OWNER,
    COLUMN_DATADIR,
    COLUMN_LOG,
    COLUMN_COUNT
};

struct cluster_args {
    const char *version, *name, *encoding, *locale, *datadir, *port, *wal_segsize;
    bool allow_group_access, data_checksums, verbose;
};

/* Undo leaves a cluster alone, since it holds databases. */
static const struct kind cluster_kind = { .name = "postgres_cluster", .inverse = INVERSE_NONE, .is_live = true };
REGISTER_KIND(cluster_kind);

/* The words between the owner and the log, since the folder's path may hold spaces. */
static const char *datadir_of(struct arena *arena, const struct value *words)
{
    struct value *parts = list_new(arena);
    for (size_t index = COLUMN_DATADIR; index + 1 < words->length; index++)
        list_add(parts, words->items[index]);
    return text_join(arena, parts, " ");
}

/* By VERSION/NAME. */
static int list_clusters(struct job *job, struct arena *arena, struct value **ret, struct err *err)
{
    const char *output;
    if (tool_ask(job, arena, WORDS(arena, "pg_lsclusters", "--no-header"), &output, err) < 0)
        return -1;
    const struct value *lines = text_lines(arena, output, strlen(output));
    *ret = dict_new(arena);
    LIST_EACH (line, lines) {
        const struct value *words = text_words(arena, line->text);
        int64_t port;
        if (words->length < COLUMN_COUNT || !text_to_int(words->items[COLUMN_PORT]->text, 10, &port))
            return err_set(err, "pg_lsclusters printed a line that pinch cannot read: %s", line->text);
        struct value *cluster = dict_child(
            *ret, arena_printf(arena, "%s/%s", words->items[COLUMN_VERSION]->text, words->items[COLUMN_NAME]->text));
        dict_set_int(cluster, "port", port);
        dict_set(cluster, "status", words->items[COLUMN_STATUS]);
        dict_set(cluster, "user", words->items[COLUMN_OWNER]);
        dict_set_string(cluster, "datadir", datadir_of(arena, words));
        dict_set(cluster, "log", words->items[words->length - 1]);
    }
    return 0;
}

static const char *label_of(struct arena *arena, const struct cluster_args *args)
{
    return arena_printf(arena, "%s/%s", args->version, args->name);
}

/* `*ret` becomes NULL when there is none. */
static int find_cluster(struct job *job, struct arena *arena, const struct cluster_args *args, struct value **ret,
                        struct err *err)
{
    struct value *clusters;
    if (*args->version == '-' || *args->name == '-')
        return err_set_kind(err, ERR_USAGE, "A cluster's version and name must not start with a dash");
    if (list_clusters(job, arena, &clusters, err) < 0)
        return -1;
    *ret = dict_get(clusters, label_of(arena, args));
    return 0;
}

static struct effect *cluster_effect(struct arena *arena, const struct cluster_args *args, struct value *before,
                                     struct value *after, const char *datadir)
{
    const char *label = label_of(arena, args);
    struct effect *effect = effect_new(arena, &cluster_kind, label, before, after);
    effect_writes(effect, path_join(arena, "/etc/postgresql", label));
    return effect_writes(effect, datadir ? datadir : path_join(arena, "/var/lib/postgresql", label));
}

static struct value *create_command(struct arena *arena, const struct cluster_args *args)
{
    struct value *argv = WORDS(arena, "pg_createcluster");
    words_add_option(argv, "--port", args->port);
    words_add_option(argv, "--locale", args->locale);
    words_add_option(argv, "--encoding", args->encoding);
    words_add_option(argv, "--datadir", args->datadir);
    list_extend(argv, WORDS(arena, args->version, args->name, "--"));
    words_add_if(argv, args->allow_group_access, "--allow-group-access");
    words_add_if(argv, args->data_checksums, "--data-checksums");
    words_add_option(argv, "--wal-segsize", args->wal_segsize);
    return argv;
}

static bool is_as_asked(struct arena *arena, const struct cluster_args *args, const struct value *cluster)
{
    int64_t port;
    if (args->port && (!text_to_int(args->port, 10, &port) || port != dict_int(cluster, "port", 0)))
        return false;
    return !args->datadir ||
           text_equal(path_normal(arena, args->datadir), path_normal(arena, dict_text(cluster, "datadir", "")));
}

static int cluster_present(struct plan *plan, const void *bound, struct err *err)
{
    const struct cluster_args *args = bound;
    struct arena *arena = plan->arena;
    const char *label = label_of(arena, args);
    struct value *cluster;
    plan_manages(plan, &cluster_kind, label, NULL);
    if (find_cluster(plan->job, arena, args, &cluster, err) < 0)
        return -1;
    if (cluster && !is_as_asked(arena, args, cluster))
        return err_set(err, "Cluster %s has wrong parameters which couldn't be changed on fly.", label);
    if (cluster)
        return plan_unchanged(plan, "Cluster %s is already present", label);
    struct effect *effect = cluster_effect(arena, args, value_null(), value_string(arena, "Present"), args->datadir);
    step_reports_new_value(plan_tool(plan, effect, create_command(arena, args), NULL));
    plan_comment(plan, "The cluster %s has been created", label);
    plan_dry_comment(plan, "Cluster %s is set to be created", label);
    return 0;
}

static int cluster_absent(struct plan *plan, const void *bound, struct err *err)
{
    const struct cluster_args *args = bound;
    struct arena *arena = plan->arena;
    const char *label = label_of(arena, args);
    struct value *cluster;
    plan_manages(plan, &cluster_kind, label, value_null());
    if (find_cluster(plan->job, arena, args, &cluster, err) < 0)
        return -1;
    if (!cluster)
        return plan_unchanged(plan, "Cluster %s is not present, so it cannot be removed", label);
    struct effect *effect = cluster_effect(arena, args, cluster, value_null(), dict_text(cluster, "datadir", NULL));
    struct value *argv = WORDS(arena, "pg_dropcluster", "--stop", args->version, args->name);
    dict_set_string(plan_tool(plan, effect, argv, NULL)->changes, args->name, "Absent");
    plan_comment(plan, "Cluster %s has been removed", label);
    plan_dry_comment(plan, "Cluster %s is set to be removed", label);
    return 0;
}

static const struct param present_params[] = {
    PARAM(cluster_args, version, P_STRING, .required = true, .doc = "The major version of PostgreSQL."),
    PARAM(cluster_args, name, P_STRING, .required = true, .doc = "The cluster."),
    PARAM(cluster_args, port, P_OPTIONAL_STRING, .doc = "Its port; by default the next free one."),
    PARAM(cluster_args, encoding, P_OPTIONAL_STRING, .doc = "The character set of its databases."),
    PARAM(cluster_args, locale, P_OPTIONAL_STRING, .doc = "Their locale; by default C."),
    PARAM(cluster_args, datadir, P_ABS_PATH, .doc = "Where its data lies."),
    PARAM(cluster_args, allow_group_access, P_BOOL, .doc = "The owner's group may read its files."),
    PARAM(cluster_args, data_checksums, P_BOOL, .doc = "Keep a checksum of each page."),
    PARAM(cluster_args, wal_segsize, P_OPTIONAL_STRING, .doc = "The megabytes of each WAL file."),
};

static const struct param named_params[] = {
    PARAM(cluster_args, version, P_STRING, .required = true, .doc = "The major version of PostgreSQL."),
    PARAM(cluster_args, name, P_STRING, .fallback = "main", .doc = "The cluster."),
};

static const struct state cluster_states[] = {
    { "postgres_cluster.present", cluster_present, .signature = SIGNATURE(cluster_args, present_params),
      .doc = "Keep a cluster. It is not started.", .manages = &cluster_kind, .traits = STATE_DRY_RUN_OMITS_CHANGES },
    { "postgres_cluster.absent", cluster_absent, .signature = SIGNATURE(cluster_args, named_params),
      .doc = "Stop a cluster and remove it with all its data.", .manages = &cluster_kind,
      .traits = STATE_DRY_RUN_OMITS_CHANGES },
};
REGISTER_STATES(cluster_states);

static const struct param list_params[] = {
    PARAM(cluster_args, verbose, P_BOOL, .doc = "Return a dict with the details of each."),
};

static int cluster_list(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct cluster_args *args = bound;
    if (list_clusters(call->job, call->arena, ret, err) < 0)
        return -1;
    if (!args->verbose)
        *ret = dict_keys(call->arena, *ret);
    return 0;
}

static int cluster_exists(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    struct value *cluster;
    if (find_cluster(call->job, call->arena, bound, &cluster, err) < 0)
        return -1;
    *ret = value_bool(cluster != NULL);
    return 0;
}

static const struct function cluster_functions[] = {
    { "postgres.cluster_list", cluster_list, SIGNATURE(cluster_args, list_params),
      .doc = "Return the clusters, each as VERSION/NAME." },
    { "postgres.cluster_exists", cluster_exists, SIGNATURE(cluster_args, named_params),
      .doc = "Tell whether a cluster exists." },
};
REGISTER_FUNCTIONS(cluster_functions);
