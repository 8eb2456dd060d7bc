libstates_a_SOURCES += states/modules/nginx/nginx.c
