check_PROGRAMS += tests/integration/modules/file/one_state
tests_integration_modules_file_one_state_LDFLAGS = $(AM_LDFLAGS) $(whole_archives)
