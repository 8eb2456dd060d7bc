# Each folder lists its own files in a local.mk.
AM_CPPFLAGS = -include config.h -I$(top_srcdir) $(own_cppflags) \
	$(BASE_CFLAGS) $(MSGPACK_CFLAGS) $(ZMQ_CFLAGS) $(ON_DEMAND_CFLAGS) $(CMOCKA_CFLAGS) $(FUSE_CFLAGS)
# One file alone knows the prefix, so that builds for different prefixes share the rest through ccache.
libexec_flag = -DPINCH_LIBEXECDIR='"$(pkglibexecdir)"'
common/os/libexec.$(OBJEXT): own_cppflags = $(libexec_flag)
AM_CFLAGS = $(PINCH_CFLAGS)
AM_LDFLAGS = $(PINCH_LDFLAGS)
ARFLAGS = cr

noinst_LIBRARIES = libcommon.a libstates.a libagent.a
libcommon_a_SOURCES =
libstates_a_SOURCES =
libagent_a_SOURCES =
bin_PROGRAMS =
noinst_PROGRAMS =
pkglibexec_PROGRAMS =
check_PROGRAMS = $(unit_tests)
unit_tests =
TESTS = $(unit_tests)
EXTRA_DIST = LICENSE NEWS.md docs
CLEANFILES =

# Functions and states register themselves from the files that define them, so those archives are linked whole.
whole_archives = -Wl,--whole-archive,libagent.a,libstates.a,--no-whole-archive
pinch_libraries = libagent.a libstates.a libcommon.a $(BASE_LIBS) $(MSGPACK_LIBS) -lm -lpthread

include common/local.mk
include states/local.mk
include agent/local.mk
include packaging/local.mk
include tests/bench/local.mk
include tools/local.mk
include tests/support/local.mk
include tests/integration/modules/file/local.mk
include tests/integration/modules/sample/local.mk
include tests/fuse/local.mk
include tests/fuzz/local.mk
include tests/unit/local.mk

# A header that no list names still builds here, and would be missed only in the tarball.
dist-hook:
	(cd $(srcdir) && find agent common states -name '*.h' | tar -cf - -T -) | tar -xf - -C $(distdir)

# `all` runs a make of its own, which must not build the libraries while another does.
check-programs: all
	$(MAKE) $(AM_MAKEFLAGS) $(check_PROGRAMS)
.PHONY: check-programs
