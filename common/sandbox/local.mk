libcommon_a_SOURCES += common/sandbox/cgroup.c common/sandbox/cgroup.h
libcommon_a_SOURCES += common/sandbox/filter.c common/sandbox/filter.h
libcommon_a_SOURCES += common/sandbox/landlock.c common/sandbox/landlock.h
libcommon_a_SOURCES += common/sandbox/mdwe.c common/sandbox/mdwe.h
libcommon_a_SOURCES += common/sandbox/mount.c common/sandbox/mount.h
libcommon_a_SOURCES += common/sandbox/sandbox.c common/sandbox/sandbox.h
libcommon_a_SOURCES += common/sandbox/strict.c common/sandbox/strict.h
libcommon_a_SOURCES += common/sandbox/view.c common/sandbox/view.h

# It runs under the command's memory limit, which leaves no room for a sanitizer.
pkglibexec_PROGRAMS += pinch-sandbox
pinch_sandbox_SOURCES = common/sandbox/helper.c
pinch_sandbox_CFLAGS = $(AM_CFLAGS) -fno-sanitize=all
pinch_sandbox_LDADD =
