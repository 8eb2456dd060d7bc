/* The way to the master: keys, names, ports and the sign-in. */
#include <sys/socket.h>
#include <sys/stat.h>

#include "agent/cli/doctor/doctor.h"
#include "agent/daemon/control.h"
#include "agent/session/channel.h"
#include "agent/session/keys.h"
#include "common/base/text.h"
#include "common/fs/read.h"
#include "common/net/probe.h"
#include "common/net/resolve.h"
#include "states/job/opts.h"

#define PATIENCE_SECONDS 5
#define PRIVATE_KEY "minion.pem"

static bool has_key(const struct examination *exam, const char *name)
{
    return access(keys_path(exam->arena, exam->job->opts, name), R_OK) == 0;
}

static bool key_is_out_of_reach(const struct examination *exam)
{
    return !has_key(exam, PRIVATE_KEY) && errno != ENOENT;
}

static bool is_open_to_others(struct examination *exam, const char *path, mode_t forbidden, const char *danger,
                              const char *change)
{
    struct stat status;
    if (stat(path, &status) < 0 || !(status.st_mode & forbidden))
        return false;
    found_fault(
        exam, HEALTH_PROBLEM, "key files",
        arena_printf(exam->arena, "%s has mode %04o, so others can %s", path, status.st_mode & ALLPERMS, danger),
        arena_printf(exam->arena, "chmod %s %s", change, path));
    return true;
}

void examine_keys(struct examination *exam)
{
    struct arena *arena = exam->arena;
    const struct value *opts = exam->job->opts;
    const char *path = keys_path(arena, opts, PRIVATE_KEY), *finger;
    bool exposed = is_open_to_others(exam, opts_text(opts, "pki_dir"), 022, "replace the keys", "700");
    exposed |= is_open_to_others(exam, path, 077, "act as this minion", "400");
    exposed |= is_open_to_others(exam, keys_path(arena, opts, KEYS_MASTER_PUBLIC), 022, "name another master", "644");

    struct err err = { .arena = arena };
    AUTO(rsa_free) EVP_PKEY *key = NULL;
    struct value *pem;
    if (access(path, F_OK) < 0 && errno == ENOENT)
        found_ok(exam, "key files", "none yet; the minion makes its key when it starts");
    else if (access(path, R_OK) < 0)
        found_fault(exam, HEALTH_PROBLEM, "key files", arena_printf(arena, "cannot read %s: %s", path, strerror(errno)),
                    "run as root; if the minion runs as this user, give it the folder");
    else if (keys_load_minion(arena, opts, &key, &pem, &err) < 0 ||
             keys_fingerprint(arena, pem, opts_text(opts, "hash_type"), &finger, &err) < 0)
        found_fault(exam, HEALTH_PROBLEM, "key files", err.text,
                    "restore the key, or delete it here and on the master (salt-key -d) to start with a new one");
    else if (!exposed)
        found_ok(exam, "key files", "private; the fingerprint is %s", finger);
}

static const struct value *examine_name(struct examination *exam, const char *master, unsigned *port)
{
    struct value *parts = list_new(exam->arena);
    link_add_host_and_port(parts, exam->job->opts, master);
    const char *host = parts->items[0]->text;
    *port = (unsigned)strtoul(parts->items[1]->text, NULL, 10);
    const struct value *addresses = resolve_addresses(exam->arena, host, AF_UNSPEC);
    if (addresses->length)
        found_ok(exam, "master name", "%s is %s", host, text_join(exam->arena, addresses, ", "));
    else
        found_fault(exam, HEALTH_PROBLEM, "master name",
                    arena_printf(exam->arena, "'%s'%s does not resolve", host,
                                 text_equal(master, "salt") ? ", the default," : ""),
                    "set 'master' in the configuration, or add the name to DNS or /etc/hosts");
    return addresses;
}

static bool examine_port(struct examination *exam, const char *check, const struct value *addresses, unsigned port,
                         enum health if_closed)
{
    struct err err = { .arena = exam->arena };
    LIST_EACH (address, addresses) {
        if (net_probe(address->text, port, PATIENCE_SECONDS, &err) == 0) {
            found_ok(exam, check, "%s port %u is open", address->text, port);
            return true;
        }
    }
    const char *remedy = "start salt-master there, and check its interface, ret_port and publish_port";
    if (err.errnum != ECONNREFUSED)
        remedy = arena_printf(exam->arena, "check the route, and let TCP port %u through the firewalls", port);
    found_fault(exam, if_closed, check, err.text, remedy);
    return false;
}

/* Signs in and makes one request. Returns the master's publish port, or 0. */
static unsigned examine_sign_in(struct examination *exam, const char *master)
{
    struct arena *arena = exam->arena;
    struct value *opts = value_shallow_copy(arena, exam->job->opts), *load = dict_new(arena), *reply;
    dict_set_int(opts, "request_channel_tries", 1);
    dict_set_int(opts, "request_channel_timeout", PATIENCE_SECONDS);
    dict_set_string(load, "cmd", "_file_envs");
    struct channel channel = { .arena = arena, .opts = opts };
    struct err err = { .arena = arena };
    if (session_new(opts, master, &channel.session, &err) == 0)
        channel_request(&channel, arena, load, &reply, &err);
    bool accepted = channel.session && channel.session->signed_in;
    unsigned publish_port = accepted ? (unsigned)channel.session->publish_port : 0;
    channel_disconnect(&channel);
    if (channel.session)
        session_free(channel.session);

    if (accepted)
        found_ok(exam, "key state", "accepted by %s", master);
    else
        found_fault(exam, HEALTH_PROBLEM, "key state", err.text,
                    "on the master, 'salt-key -F' shows each key's state and fingerprint, its own too");
    if (accepted && err.text)
        found_fault(exam, HEALTH_PROBLEM, "requests", err.text, "check both hosts' clocks, and the master's log");
    return publish_port;
}

/* A first sign-in would make a key, offer it and pin the master's, which is for the minion to do. */
static void examine_first_contact(struct examination *exam, const struct value *daemon_view)
{
    const char *problem = dict_text(daemon_view, "problem", NULL);
    const char *id = dict_text(exam->job->opts, "id", "");
    found_fault(exam, HEALTH_PROBLEM, "key state", problem ? problem : "no master has accepted this minion's key yet",
                arena_printf(exam->arena, "%son the master, run: salt-key -a %s",
                             daemon_view ? "" : "start the minion; then ", id));
}

static void examine_master(struct examination *exam, const char *master, const struct value *daemon_view)
{
    unsigned port, publish_port = 0;
    const struct value *addresses = examine_name(exam, master, &port);
    if (!addresses->length)
        return;
    bool reachable = examine_port(exam, "request port", addresses, port, HEALTH_PROBLEM);
    if (reachable && has_key(exam, PRIVATE_KEY) && has_key(exam, KEYS_MASTER_PUBLIC))
        publish_port = examine_sign_in(exam, master);
    else if (reachable && key_is_out_of_reach(exam))
        found_fault(exam, HEALTH_WARNING, "key state", "unknown, since this user cannot read the key",
                    "run as root, or as the user that the minion runs as");
    else if (reachable)
        examine_first_contact(exam, daemon_view);
    /* Only a master that accepts the key says which port that is, so otherwise it is a guess. */
    unsigned guess = (unsigned)dict_int(exam->job->opts, "publish_port", USUAL_PUBLISH_PORT);
    examine_port(exam, "publish port", addresses, publish_port ? publish_port : guess,
                 publish_port ? HEALTH_PROBLEM : HEALTH_WARNING);
}

/* What the daemon says of its masters, or NULL. */
static const struct value *examine_daemon(struct examination *exam)
{
    struct err err = { .arena = exam->arena };
    struct value *answer = NULL;
    if (control_ask(exam->arena, exam->job->opts, control_question(exam->arena, "status"), PATIENCE_SECONDS, &answer,
                    &err) == 0)
        found_ok(exam, "daemon", "running, pid %lld", (long long)dict_int(answer, "pid", 0));
    else
        found_fault(exam, HEALTH_WARNING, "daemon", err.text,
                    err.kind == ERR_MISSING ? "systemctl enable --now pinch"
                                            : "run as the minion's user; if it still does not answer, restart it");
    return dict_get(answer, "masters");
}

void examine_masters(struct examination *exam)
{
    struct err err = { .arena = exam->arena };
    struct value *masters = NULL;
    if (session_masters(exam->arena, exam->job->opts, &masters, &err) < 0)
        found_fault(exam, HEALTH_PROBLEM, "configuration", err.text, "correct that setting");
    const struct value *views = examine_daemon(exam);
    LIST_EACH (master, masters) {
        const struct value *daemon_view = NULL;
        LIST_EACH (view, views)
            daemon_view = value_equal(dict_get(view, "name"), master) ? view : daemon_view;
        examine_master(exam, master->text, daemon_view);
    }
}
