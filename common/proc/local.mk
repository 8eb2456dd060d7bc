libcommon_a_SOURCES += common/proc/descendants.c common/proc/descendants.h
libcommon_a_SOURCES += common/proc/features.c common/proc/features.h
libcommon_a_SOURCES += common/proc/keeper.c
libcommon_a_SOURCES += common/proc/launch.c common/proc/launch.h
libcommon_a_SOURCES += common/proc/proc.c common/proc/proc.h
libcommon_a_SOURCES += common/proc/rights.c

pkglibexec_PROGRAMS += pinch-drain
pinch_drain_SOURCES = common/proc/drain.c
pinch_drain_LDADD =
