libstates_a_SOURCES += states/modules/ini/ini.c
