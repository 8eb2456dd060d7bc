libstates_a_SOURCES += states/modules/cron/cron.c
libstates_a_SOURCES += states/modules/cron/crontab.c states/modules/cron/crontab.h
