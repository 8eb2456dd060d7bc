check_PROGRAMS += tests/files/one_state
tests_files_one_state_LDFLAGS = $(AM_LDFLAGS) $(whole_archives)
