libstates_a_SOURCES += states/modules/sdb/sdb.c
