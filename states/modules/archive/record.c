/* For source_hash_update and skip_files_list_verify: one line, "VERSION HASH", for each source and target. */
#include "common/base/text.h"
#include "common/crypto/digest.h"
#include "common/fs/path.h"
#include "common/fs/private.h"
#include "common/fs/read.h"
#include "states/modules/archive/extracted.h"

#define RECORD_VERSION "1 "
#define RECORD_SIZE_MAX 1024

const char *extraction_record_path(struct plan *plan, const struct extraction *extraction)
{
    const char *key =
        arena_printf(plan->arena, "%s\n%s", extraction->unpacking.target, extraction->unpacking.shown_source);
    return job_own_path(plan->job, plan->arena,
                        arena_printf(plan->arena, "archives/%s", digest_sha256(plan->arena, key, strlen(key))));
}

const char *extraction_recorded_hash(struct arena *arena, const struct extraction *extraction)
{
    struct err unusable = { .arena = arena };
    struct value *line;
    if (fs_read_file(arena, extraction->record, RECORD_SIZE_MAX, &line, &unusable) < 0)
        return NULL;
    return text_after(text_strip(arena, line->text), RECORD_VERSION);
}

int extraction_record_hash(struct arena *arena, const struct extraction *extraction, struct err *err)
{
    const char *hash = extraction->unpacking.source.hash;
    if (!hash || text_equal(hash, extraction_recorded_hash(arena, extraction)))
        return 0;
    const char *line = arena_printf(arena, RECORD_VERSION "%s\n", hash);
    if (fs_make_folders(path_dirname(arena, extraction->record), 0700, err) < 0)
        return -1;
    return fs_save_private(extraction->record, line, strlen(line), 0600, true, err);
}
