bin_PROGRAMS += pinch
pinch_SOURCES = agent/main.c
pinch_LDFLAGS = $(AM_LDFLAGS) $(whole_archives)
pinch_LDADD = $(pinch_libraries)
include agent/cli/local.mk
include agent/config/local.mk
include agent/daemon/local.mk
include agent/duties/local.mk
include agent/functions/local.mk
include agent/link/local.mk
include agent/session/local.mk
include agent/doctor/local.mk
include agent/output/local.mk
libagent_a_SOURCES += agent/arguments.c agent/arguments.h
