/* Every setting that pinch knows. Any other key is the user's own data, for config.get. */
#include "agent/config/settings.h"

#define MOOT .stance = SETTING_MOOT
#define IGNORED(why) .stance = SETTING_IGNORED, .reason = (why)
#define REFUSED(why) .stance = SETTING_REFUSED, .reason = (why)

const struct setting settings[] = {
    /* Identity and places */
    { "id", S_TEXT, .fallback = NULL },
    { "append_domain", S_TEXT, .fallback = NULL },
    { "minion_id_caching", S_BOOL, .fallback = "true" },
    { "minion_id_lowercase", S_BOOL, .fallback = "false" },
    { "minion_id_remove_domain", S_ANY, .fallback = "false" },
    { "user", S_TEXT, .fallback = "root" },
    { "root_dir", S_TEXT, .fallback = "/" },
    { "pki_dir", S_PATH, .fallback = "/etc/salt/pki/minion" },
    { "cachedir", S_PATH, .fallback = "/var/cache/salt/minion" },
    { "sock_dir", S_PATH, .fallback = "/var/run/salt/minion" },
    { "pidfile", S_PATH, .fallback = "/var/run/salt-minion.pid" },
    { "extension_modules", S_PATH, .fallback = "/var/cache/salt/minion/extmods" },
    { "append_minionid_config_dirs", S_LIST, .fallback = "" },
    { "default_include", S_TEXT, .fallback = "minion.d/*.conf" },
    { "include", S_LIST, .fallback = NULL },

    /* Logging and output */
    { "log_file", S_PATH, .fallback = "/var/log/salt/minion" },
    { "log_level", S_LEVEL, .fallback = "warning" },
    { "log_level_logfile", S_LEVEL, .fallback = NULL },
    { "output", S_TEXT, .fallback = NULL },
    { "output_indent", S_ANY, .fallback = NULL },
    { "color", S_BOOL, .fallback = NULL },
    { "strip_colors", S_BOOL, .fallback = NULL },
    { "state_output", S_TEXT, "full",
      .choices = "full terse mixed changes filter full_id terse_id mixed_id changes_id filter_id" },
    { "state_verbose", S_BOOL, .fallback = "true" },
    { "state_output_diff", S_BOOL, .fallback = "false" },
    { "state_output_profile", S_BOOL, .fallback = "true" },
    { "state_output_pct", S_BOOL, .fallback = NULL },
    { "state_output_terse", S_ANY, .fallback = NULL },
    { "state_output_exclude", S_ANY, .fallback = NULL },
    { "state_tabular", S_ANY, .fallback = NULL },

    /* The master */
    { "master", S_ANY, .fallback = "salt" },
    { "master_port", S_INT, .fallback = "4506" },
    { "master_type", S_TEXT, "str", .choices = "str failover disable" },
    { "master_finger", S_TEXT, .fallback = "" },
    { "autosign_grains", S_LIST, .fallback = NULL },
    { "sign_pub_messages", S_BOOL, .fallback = "true" },
    { "keysize", S_INT, .fallback = "2048" },
    { "encryption_algorithm", S_TEXT, .fallback = "OAEP-SHA1" },
    { "signing_algorithm", S_TEXT, .fallback = "PKCS1v15-SHA1" },
    { "auth_timeout", S_NUMBER, .fallback = "5" },
    { "auth_tries", S_INT, .fallback = "7" },
    { "acceptance_wait_time", S_NUMBER, .fallback = "10" },
    { "acceptance_wait_time_max", S_NUMBER, .fallback = "0" },
    { "rejected_retry", S_BOOL, .fallback = "false" },
    { "request_channel_timeout", S_NUMBER, .fallback = "60" },
    { "request_channel_tries", S_INT, .fallback = "3" },
    { "zmq_filtering", S_BOOL, .fallback = "false" },
    { "verify_master_pubkey_sign", S_BOOL, .fallback = "false" },
    { "always_verify_signature", S_BOOL, .fallback = "false" },
    { "master_sign_key_name", S_TEXT, .fallback = "master_sign" },
    { "minion_sign_messages", S_BOOL, .fallback = "false" },
    { "random_master", S_BOOL, .fallback = "false" },
    { "master_shuffle", S_BOOL, .fallback = NULL },
    { "ipv6", S_BOOL, .fallback = NULL },
    { "source_address", S_TEXT, .fallback = NULL },
    { "source_ret_port", S_INT, .fallback = NULL },
    { "source_publish_port", S_INT, .fallback = NULL },
    { "pass_to_ext_pillars", S_LIST, .fallback = NULL },
    { "use_master_when_local", S_BOOL, .fallback = NULL },
    { "pinch:heartbeat", S_NUMBER, .fallback = NULL },
    { "master_failback", S_BOOL, NULL, IGNORED("pinch stays with a master for as long as that answers") },
    { "source_interface_name", S_TEXT, NULL, IGNORED("set source_address") },
    { "master_alive_interval", S_NUMBER, NULL, MOOT },
    { "transport", S_TEXT, "zeromq", REFUSED("pinch speaks only ZeroMQ") },

    /* The daemon */
    { "schedule", S_DICT, .fallback = "" },
    { "beacons", S_DICT, .fallback = "" },
    { "startup_states", S_TEXT, .fallback = "" },
    { "sls_list", S_LIST, .fallback = NULL },
    { "top_file", S_TEXT, .fallback = NULL },
    { "start_event_grains", S_LIST, .fallback = NULL },
    { "enable_legacy_startup_events", S_BOOL, .fallback = NULL },
    { "grains_refresh_every", S_NUMBER, .fallback = NULL },
    { "process_count_max", S_INT, .fallback = "-1" },
    { "multifunc_ordered", S_BOOL, .fallback = NULL },
    { "return", S_ANY, .fallback = NULL },
    { "mine_enabled", S_BOOL, .fallback = "true" },
    { "mine_interval", S_NUMBER, .fallback = "60" },
    { "mine_return_job", S_BOOL, .fallback = NULL },
    { "pinch:spool_megabytes", S_NUMBER, .fallback = NULL },

    /* Grains and pillar */
    { "grains", S_DICT, .fallback = "" },
    { "grains_deep_merge", S_BOOL, .fallback = "false" },
    { "grains_blacklist", S_LIST, .fallback = "" },
    { "enable_fqdns_grains", S_BOOL, .fallback = "false" },
    { "pillar_roots", S_DICT, .fallback = NULL },
    { "pillarenv", S_TEXT, .fallback = NULL },
    { "pillarenv_from_saltenv", S_BOOL, .fallback = "false" },
    { "pillar_source_merging_strategy", S_TEXT, "smart", .choices = "smart recurse aggregate overwrite none" },
    { "pillar_merge_lists", S_BOOL, .fallback = "false" },
    { "pillar_includes_override_sls", S_BOOL, .fallback = "false" },
    { "pillar_mask_output", S_BOOL, .fallback = "true" },
    { "pillar_raise_on_missing", S_BOOL, .fallback = NULL },

    /* State runs */
    { "local", S_BOOL, .fallback = "false" },
    { "file_client", S_TEXT, "remote", .choices = "remote local" },
    { "file_roots", S_DICT, .fallback = NULL },
    { "saltenv", S_TEXT, .fallback = NULL },
    { "environment", S_TEXT, .fallback = NULL },
    { "test", S_BOOL, .fallback = "false" },
    { "failhard", S_BOOL, .fallback = "false" },
    { "state_top", S_TEXT, .fallback = "top.sls" },
    { "state_auto_order", S_BOOL, .fallback = "true" },
    { "top_file_merging_strategy", S_TEXT, .fallback = "merge" },
    { "default_top", S_TEXT, .fallback = "base" },
    { "env_order", S_LIST, .fallback = "" },

    /* Templates */
    { "renderer", S_TEXT, .fallback = "jinja|yaml" },

    /* Files */
    { "hash_type", S_TEXT, .fallback = "sha256" },
    { "backup_mode", S_TEXT, .fallback = "" },

    /* Commands and the host's policy */

    /* Packages and services */

    /* Python */
    { "module_dirs", S_LIST, .fallback = "" },
    { "states_dirs", S_LIST, .fallback = "" },
    { "grains_dirs", S_LIST, .fallback = NULL },
    { "utils_dirs", S_LIST, .fallback = NULL },
    { "autoload_dynamic_modules", S_BOOL, .fallback = "true" },
    { "clean_dynamic_modules", S_BOOL, .fallback = "true" },
    { "extmod_whitelist", S_DICT, .fallback = NULL },
    { "extmod_blacklist", S_DICT, .fallback = NULL },
    { "pinch:python", S_TEXT, .fallback = NULL },
    { "pinch:python_timeout", S_NUMBER, .fallback = NULL },

    /* Safeguards that pinch does not have */
    { "ssl", S_ANY, NULL, REFUSED("pinch does not speak TLS to the master") },
    { "fips_mode", S_BOOL, "false", REFUSED("pinch has no FIPS mode") },
    { "sudo_user", S_TEXT, "", REFUSED("jobs would run as the minion's own user") },
    { "module_executors", S_LIST, NULL, REFUSED("pinch has no executors") },
    { "disable_modules", S_LIST, .fallback = "" },
    { "disable_states", S_LIST, .fallback = NULL },
    { "whitelist_modules", S_LIST, .fallback = "" },
    { "whitelist_state_modules", S_LIST, .fallback = "" },
    { "renderer_whitelist", S_LIST, "", REFUSED("all renderers would stay available") },
    { "renderer_blacklist", S_LIST, "", REFUSED("those renderers would stay available") },
    { "lock_saltenv", S_BOOL, "false", REFUSED("jobs could still choose another environment") },
    { "global_state_conditions", S_ANY, NULL, REFUSED("states would run on hosts that it excludes") },
    { "cmd_blacklist_glob", S_LIST, .fallback = NULL },
    { "cmd_whitelist_glob", S_LIST, .fallback = NULL },

    /* Features that pinch does not have */
    { "id_function", S_ANY, NULL, IGNORED("set id, or write minion_id") },
    { "open_mode", S_BOOL, "false", IGNORED("pinch always checks the master's key") },
    { "discovery", S_ANY, "false", IGNORED("name the master") },
    { "engines", S_LIST, "", IGNORED("pinch has no engines") },
    { "reactor", S_LIST, NULL, IGNORED("pinch has no reactor") },
    { "event_return", S_ANY, NULL, IGNORED("pinch has no returners") },
    { "cache_jobs", S_BOOL, "false", IGNORED("pinch keeps no copy of its returns") },
    { "gitfs_remotes", S_LIST, "", IGNORED("without a master, files come from file_roots only") },
    { "ext_pillar", S_LIST, NULL, IGNORED("without a master, pillar comes from pillar_roots only") },
    { "decrypt_pillar", S_LIST, "", IGNORED("start the pillar file with #!yaml|gpg") },
    { "providers", S_DICT, "", IGNORED("pinch picks providers by the system") },
    { "snapper_states", S_BOOL, "false", IGNORED("pinch takes no snapshots") },
    { "state_compress_ids", S_BOOL, NULL, IGNORED("each state is shown by itself") },
    { "color_theme", S_TEXT, NULL, IGNORED("the colours are fixed") },
    { "log_fmt_console", S_TEXT, NULL, IGNORED("the log's format is fixed") },
    { "log_fmt_logfile", S_TEXT, NULL, IGNORED("the log's format is fixed") },
    { "log_datefmt", S_TEXT, NULL, IGNORED("the log's format is fixed") },
    { "log_datefmt_logfile", S_TEXT, NULL, IGNORED("the log's format is fixed") },
    { "log_granular_levels", S_DICT, NULL, IGNORED("the log has one level") },

    /* Tuning for parts that pinch does not have */
    { "grains_cache", S_BOOL, "false", MOOT },
    { "enable_gpu_grains", S_BOOL, "true", MOOT },
    { "multiprocessing", S_BOOL, "true", MOOT },
    { "verify_env", S_BOOL, "true", MOOT },
    { "ipc_mode", S_TEXT, "ipc", MOOT },
    { "loop_interval", S_NUMBER, "1", MOOT },
};

const size_t setting_count = ARRAY_LENGTH(settings);
