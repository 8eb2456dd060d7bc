if HAVE_FUSE
noinst_PROGRAMS += tests/fuse/quirkfs
tests_fuse_quirkfs_LDADD = $(FUSE_LIBS)
endif
