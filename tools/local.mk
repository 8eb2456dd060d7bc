check_PROGRAMS += tools/reference
tools_reference_SOURCES = tools/reference.c
tools_reference_LDFLAGS = $(AM_LDFLAGS) $(whole_archives)
tools_reference_LDADD = $(pinch_libraries)
