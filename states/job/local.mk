libstates_a_SOURCES += states/job/job.c states/job/job.h
libstates_a_SOURCES += states/job/opts.c states/job/opts.h
libstates_a_SOURCES += states/job/real_host.c states/job/real_host.h
libstates_a_SOURCES += states/job/settings.c states/job/settings.h
libstates_a_SOURCES += states/job/module.c states/job/module.h
libstates_a_SOURCES += states/job/unsupported.c states/job/unsupported.h
libstates_a_SOURCES += states/job/upstream.h
libstates_a_SOURCES += states/job/version.h
