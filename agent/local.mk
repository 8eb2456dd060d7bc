bin_PROGRAMS += pinch
pinch_SOURCES = agent/main.c
pinch_LDFLAGS = $(AM_LDFLAGS) $(whole_archives)
pinch_LDADD = $(pinch_libraries)
