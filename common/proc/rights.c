/* Saying why a command lacked a right, when the cause lies in how pinch itself was started. */
#include <signal.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include "common/base/capability.h"
#include "common/base/repr.h"
#include "common/base/text.h"
#include "common/fs/path.h"
#include "common/fs/place.h"
#include "common/fs/read.h"
#include "common/proc/proc.h"
#include "common/sandbox/mdwe.h"

#define STATUS_FILE_MAX ((size_t)64 << 10)
/* How many of a command's words are tried as programs. */
#define WORDS_MAX 64
#define WORD_SEPARATORS " \t\n;&|()<>`'\""

static uint64_t status_field(struct arena *arena, const char *process, const char *name, int base)
{
    struct err ignored = { .arena = arena };
    struct value *status;
    if (fs_read_file(arena, arena_printf(arena, "/proc/%s/status", process), STATUS_FILE_MAX, &status, &ignored) < 0)
        return 0;
    const char *line = strstr(status->text, name);
    return line ? strtoull(line + strlen(name), NULL, base) : 0;
}

static const char *what_withholds_rights(struct arena *arena, const struct proc_spec *spec)
{
    if (proc_is_strict(spec))
        return "the sandbox sets no_new_privs";
    if (prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) == 1)
        return "pinch was started with no_new_privs (NoNewPrivileges= in a unit, or a container's setting)";
    uint64_t tracer = status_field(arena, "self", "\nTracerPid:", 10);
    const char *number = arena_printf(arena, "%d", (int)tracer);
    if (tracer && !(status_field(arena, number, "\nCapEff:", 16) & CAPABILITY_BIT(CAP_SYS_PTRACE)))
        return arena_printf(arena, "pinch is traced by process %s", number);
    return NULL;
}

/* The words may be a shell's command line, so any of them could be a program. */
static struct value *named_programs(struct arena *arena, const struct proc_spec *spec)
{
    struct value *programs = list_new(arena);
    const char *rest = text_join(arena, spec->argv, " ");
    for (size_t count = 0; *rest && count < WORDS_MAX; count++) {
        size_t length = strcspn(rest, WORD_SEPARATORS);
        const char *word = arena_copy(arena, rest, length);
        const char *path = proc_which(arena, strchr(word, '/') && spec->cwd ? path_join(arena, spec->cwd, word) : word);
        if (path)
            list_add_string(programs, path);
        rest += length + strspn(rest + length, WORD_SEPARATORS);
    }
    return programs;
}

static const char *kind_of_rights(const char *path, const struct proc_spec *spec)
{
    struct stat status;
    bool ours = !spec->user && !proc_is_strict(spec);
    if (!fs_peek(path, FS_FOLLOW, &status))
        return NULL;
    if ((status.st_mode & S_ISUID) && !(ours && status.st_uid == geteuid()))
        return "setuid";
    if (ours && capability_held(CAP_DAC_OVERRIDE) && capability_held(CAP_NET_RAW))
        return NULL;
    if (status.st_mode & S_ISGID)
        return "setgid";
    if (getxattr(path, "security.capability", NULL, 0) > 0)
        return "file-capability";
    return NULL;
}

static bool mentions_refusal(const struct value *output)
{
    return strstr(output->text, strerror(EPERM)) || strstr(output->text, "permission denied") ||
           strstr(output->text, "must be superuser") || strstr(output->text, "must be root");
}

/* A shell reports the signal as 128 more. */
static bool crashed(const struct proc_result *result)
{
    int number = result->status < 0 ? -result->status : result->status - 128;
    return number == SIGSEGV || number == SIGABRT || number == SIGTRAP || number == SIGILL;
}

bool proc_was_refused(const struct proc_spec *spec, const struct proc_result *result)
{
    return result->status != 0 && !spec->user && !proc_is_strict(spec) &&
           (mentions_refusal(result->err) || mentions_refusal(result->out));
}

const char *proc_explain(struct arena *arena, const struct proc_spec *spec, const struct proc_result *result)
{
    if (result->status == 0 || result->timed_out)
        return NULL;
    const char *cause = what_withholds_rights(arena, spec);
    bool refused = proc_was_refused(spec, result);
    const struct value *programs = NULL;
    if (cause || refused)
        programs = named_programs(arena, spec);
    LIST_EACH (program, programs) {
        const char *kind = cause ? kind_of_rights(program->text, spec) : NULL;
        const char *lacking = NULL;
        if (refused)
            lacking = capability_lacking_for(path_basename(program->text));
        if (kind)
            return arena_printf(arena, "%s ran without its %s rights, because %s", program->text, kind, cause);
        if (lacking)
            return arena_printf(arena, "pinch lacks %s, which %s likely needs", lacking, program->text);
    }
    if (crashed(result) && memory_rule_is_inherited())
        return "pinch was started with PR_SET_MDWE (MemoryDenyWriteExecute= in a unit), which ends JIT runtimes";
    return NULL;
}
