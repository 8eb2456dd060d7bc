/*
 * A system call on a mount that never answers may not return even for SIGKILL. So file operations say where they
 * are, and a second thread reports for the first when that has not run at all for too long.
 */
#pragma once

#define FS_STALL_SECONDS 60

/*
 * Runs in the second thread and must end the process. The first thread never runs again, so its memory is the
 * handler's to use. `message` names the path and the mount.
 */
typedef void fs_stall_handler(void *context, const char *message);

/* Watches the calling thread from now on; NULL stops that. The second thread starts with the first operation. */
void fs_stall_watch(double seconds, fs_stall_handler *handler, void *context);

const char *fs_stall_enter(const char *path);
void fs_stall_leave(const char *const *outer);

/* access(2) under the watch. fs_peek is the same for stat(2). */
int fs_access(const char *path, int mode);

/* To the end of the scope, waiting means waiting for this path. Scopes nest. */
#define FS_WORKING_ON(path)                                                                                            \
    __attribute__((cleanup(fs_stall_leave), unused)) const char *const outer_path = fs_stall_enter(path)
