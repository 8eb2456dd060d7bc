libstates_a_SOURCES += states/modules/cron/cron.c
libstates_a_SOURCES += states/modules/cron/crontab.c states/modules/cron/crontab.h
libstates_a_SOURCES += states/modules/cron/effects.c states/modules/cron/effects.h
libstates_a_SOURCES += states/modules/cron/tool.c states/modules/cron/tool.h
