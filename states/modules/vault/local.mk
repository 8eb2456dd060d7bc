libstates_a_SOURCES += states/modules/vault/policy.c
libstates_a_SOURCES += states/modules/vault/secrets.c
