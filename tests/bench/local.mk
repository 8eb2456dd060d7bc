floor_programs = tests/bench/floor tests/bench/floor_idle
check_PROGRAMS += $(floor_programs)
tests_bench_floor_LDADD =
tests_bench_floor_idle_LDADD = libcommon.a $(BASE_LIBS) $(ZMQ_LIBS)

bench-programs: all
	$(MAKE) $(AM_MAKEFLAGS) $(floor_programs)
.PHONY: bench-programs
