libagent_a_SOURCES += agent/cli/apply.c
libagent_a_SOURCES += agent/cli/call.c
libagent_a_SOURCES += agent/cli/command.h
libagent_a_SOURCES += agent/cli/commands.c
libagent_a_SOURCES += agent/cli/flags.c
libagent_a_SOURCES += agent/cli/local_job.c agent/cli/local_job.h
libagent_a_SOURCES += agent/cli/minion.c
libagent_a_SOURCES += agent/cli/setup.c agent/cli/setup.h
