# It lies beside pinch, where the helper programs are found.
check_PROGRAMS += pinch-with-sample
pinch_with_sample_SOURCES = agent/cli/main.c tests/integration/modules/sample/sample.c
pinch_with_sample_SOURCES += tests/integration/modules/sample/mistakes.c $(recorder_source)
pinch_with_sample_LDFLAGS = $(AM_LDFLAGS) $(whole_archives) $(recorder_flags)
pinch_with_sample_LDADD = $(pinch_libraries)
