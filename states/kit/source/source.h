/*
 * Where content comes from: salt://, a local path, file://, http(s):// or ftp://. All of this may run while a state
 * plans, since it changes nothing but the cache.
 *
 * A source that does not exist fails with errnum ENOENT. Only a local one is also ERR_MISSING, because an earlier state
 * may yet make it.
 */
#pragma once

#include "states/core/params.h"
#include "states/job/job.h"

/* How to trust a download. All zero refuses any download, for want of a hash. */
struct source_checks {
    const char *hash; /* a digest, TYPE=DIGEST, or a source that lists digests */
    const char *hash_name;
    bool skip_verify;
    bool use_etag;
    struct optional_bool verify_ssl;
    struct optional_bool keep_source;
    struct value *signature, *hash_signature; /* the source of a detached signature, or true for an embedded one */
    struct value *signed_by_any;
    struct value *signed_by_all;
    const char *keyring;
    const char *gnupghome;
    const char *sig_backend;
};

struct source_template {
    const char *engine; /* NULL or empty for no rendering */
    struct value *context;
    struct value *defaults;
};

/* For PARAM_GROUP: source_hash, source_hash_name, skip_verify and their kin; template, context and defaults. */
extern const struct param source_check_params[13], source_template_params[3];

struct source {
    /* One source, or a list of which the first that exists is taken. An item may be {SOURCE: HASH}. */
    const struct value *url;
    const char *saltenv; /* unless the source has ?saltenv=; NULL for the job's */
    struct source_checks checks;
    const char *target; /* the file that this is for, or NULL; its name may pick the line in a list of digests */
    bool reuse_target;  /* where the target has the expected hash, it stands in for a download */
    bool refresh;       /* under skip_verify, download again although a copy is cached */
};

enum source_kind {
    SOURCE_LOCAL,
    SOURCE_SALT,
    SOURCE_REMOTE,
};

struct source_file {
    enum source_kind kind;
    const char *url;  /* the one that was taken; show it through http_redact */
    const char *path; /* a local file with its content; a local source may also be a folder */
    const char *name; /* for salt://, its path in the tree */
    const char *saltenv;
    const char *hash_type, *hash; /* what it was verified against, or NULL */
    mode_t local_mode;            /* of a local source, with its type */
    bool is_target;               /* through reuse_target */
};

/* Picks the source, fetches it and verifies it. As in Salt, a hash is not asked of a salt:// source. */
int source_fetch(struct job *job, struct arena *arena, const struct source *source, struct source_file *ret,
                 struct err *err);
/* The same for one source and no hash. A URL is downloaded anew. */
int source_fetch_plain(struct job *job, struct arena *arena, const char *url, const char *saltenv,
                       struct source_file *ret, struct err *err);

/* Returns a descriptor. Use this, not open: it does not follow a link that another user planted. */
int source_open(struct arena *arena, const struct source_file *file, struct err *err);

/*
 * The whole content, rendered if `template` names an engine. It sees `source`, then `variables`, then its defaults and
 * context. `template` and `variables` may be NULL.
 */
int source_text(struct job *job, struct arena *arena, const struct source_file *file,
                const struct source_template *template, const struct value *variables, struct value **ret,
                struct err *err);
/* Renders text that came from elsewhere in the same way. */
int source_render(struct job *job, struct arena *arena, const struct value *text, const char *saltenv,
                  const struct source_template *template, const struct value *variables, struct value **ret,
                  struct err *err);

/* Drops a download that failed a check from the cache, so that the next run asks the server again. */
void source_discard(struct arena *arena, const struct source_file *file);
/* Under `keep_source: False`, drops a download from the cache. Call it once the file has served. */
void source_release(const struct source_checks *checks, const struct source_file *file);

/* Fills in kind, url, name and saltenv, and path for a local source. Looks at nothing. */
int source_parse(const struct job *job, struct arena *arena, const char *url, const char *saltenv,
                 struct source_file *ret, struct err *err);
/* Where a download is kept, whether or not it is there. */
const char *source_cache_path(const struct job *job, struct arena *arena, const struct source_file *file);

/* Fills in the hash_type and hash that `file` must have, fetching the list of digests if checks->hash names one. */
int source_expect_hash(struct job *job, struct arena *arena, const struct source_checks *checks, const char *target,
                       struct source_file *file, struct err *err);
/* Fails with errnum EBADMSG unless the file at file->path has that hash. */
int source_verify_hash(struct arena *arena, const struct source_file *file, struct err *err);
