/* The rest of Salt's minion settings, by family. pinch honours none of them. */
#include "agent/config/settings.h"
#include "common/glob.h"
#include "common/text.h"

static const struct family {
    const char *patterns; /* between spaces */
    const char *reason;   /* NULL when they tune a part that pinch does not have */
} families[] = {
    { "fileserver_ignoresymlinks", "every file below file_roots is served" },
    { "pillar_opts ext_pillar_first", "without a master, pillar comes from pillar_roots only" },
    { "ext_job_cache", "name a returner in 'return'" },
    { "render_dirs returner_dirs outputter_dirs", "put such modules in the state tree" },
    { "grain_opts", "use config.get" },
    { "log_rotate_*", "rotate the log with logrotate" },
    { "resources tracing metrics thorium*", "pinch has no such feature" },
    { "master_uri_format", "set master_port" },
    { "gitfs_* git_pillar_* decrypt_pillar_* winrepo_* reactor_* saltpip_* snapper_states_config discovery_*", NULL },
    { "pillar_cache* gpg_cache* grains_cache_expiration cache_sreqs", NULL },
    { "tcp_keepalive* tcp_pub_port tcp_pull_port tcp_authentication_retries tcp_reconnect_backoff ipc_write_buffer "
      "sock_pool_size zmq_monitor max_event_size file_buffer_size",
      NULL },
    { "recon_* retry_dns* resolve_dns_fallback return_retry_* random_reauth_delay random_startup_delay auth_safemode "
      "master_tries master_failback_interval ping_interval restart_on_error minion_restart_command "
      "minion_jid_queue_hwm",
      NULL },
    { "cython_enable enable_zip_modules optimization_order modules_max_memory "
      "unique_jid permissive_pki_access use_os_truststore log_fmt_jid log_fmt_minion_id",
      NULL },
};

bool setting_is_foreign(struct arena *arena, const char *name, const char **reason)
{
    for (size_t index = 0; index < ARRAY_LENGTH(families); index++) {
        const struct value *patterns = text_words(arena, families[index].patterns);
        LIST_EACH (pattern, patterns) {
            if (glob_match(pattern->text, name)) {
                *reason = families[index].reason;
                return true;
            }
        }
    }
    return false;
}
