libstates_a_SOURCES += states/modules/rabbitmq/account.c states/modules/rabbitmq/account.h
libstates_a_SOURCES += states/modules/rabbitmq/broker.c states/modules/rabbitmq/broker.h
libstates_a_SOURCES += states/modules/rabbitmq/cluster.c
libstates_a_SOURCES += states/modules/rabbitmq/functions.c
libstates_a_SOURCES += states/modules/rabbitmq/plugin.c
libstates_a_SOURCES += states/modules/rabbitmq/policy.c
libstates_a_SOURCES += states/modules/rabbitmq/user.c
libstates_a_SOURCES += states/modules/rabbitmq/vhost.c
