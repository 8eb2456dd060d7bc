# The sanitizer build notes which states and functions run. tools/count_results.py reads that.
recorder_source = tests/support/recorder.c
recorder_flags = -Wl,--wrap=registry_find,--wrap=plan_apply
record_flag = -DRUN_RECORD='"$(abs_builddir)/ran"'
tests/support/recorder.$(OBJEXT): own_cppflags = $(record_flag)

if SANITIZERS
pinch_SOURCES += $(recorder_source)
pinch_LDFLAGS += $(recorder_flags)
endif
