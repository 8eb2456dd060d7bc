libstates_a_SOURCES += states/function.c states/function.h
libstates_a_SOURCES += states/trial.c states/trial.h
libstates_a_SOURCES += states/unsupported.c states/unsupported.h
libstates_a_SOURCES += states/job.c states/job.h
libstates_a_SOURCES += states/params.c states/params.h
libstates_a_SOURCES += states/registry.c states/registry.h
libstates_a_SOURCES += states/types/loan.c states/types/loan.h
libstates_a_SOURCES += states/types/logins.c states/types/logins.h
libstates_a_SOURCES += states/types/tool.c states/types/tool.h states/types/steps.c states/types/steps.h
include states/types/pkg/local.mk
include states/types/service/local.mk
include states/types/accounts/local.mk
include states/types/pip/local.mk
include states/types/git/local.mk
include states/types/repo/local.mk
include states/types/mount/local.mk
include states/types/system/local.mk
include states/types/ssh/local.mk
include states/render/local.mk
include states/conceal/local.mk
include states/jinja/local.mk
include states/compile/local.mk
include states/engine/local.mk
include states/match/local.mk
include states/cp/local.mk
include states/check/local.mk
libstates_a_SOURCES += states/upstream/roots.c states/upstream/roots.h
libstates_a_SOURCES += states/upstream/unread.c states/upstream/unread.h
libstates_a_SOURCES += states/upstream/local.c
libstates_a_SOURCES += states/upstream/upstream.h
libstates_a_SOURCES += states/engine/plan.c states/engine/plan.h
libstates_a_SOURCES += states/engine/state.c states/engine/state.h
libstates_a_SOURCES += states/host/edit.c states/host/edit.h
libstates_a_SOURCES += states/host/turn.c states/host/turn.h
libstates_a_SOURCES += states/host/gate.c states/host/gate.h
libstates_a_SOURCES += states/host/host.h
libstates_a_SOURCES += states/host/write.c states/host/write.h
libstates_a_SOURCES += states/version.h
libstates_a_SOURCES += states/host/scope.c
libstates_a_SOURCES += states/host/spawn.c states/host/spawn.h
include states/source/local.mk
include states/file/local.mk
include states/undo/local.mk
include states/cmd/local.mk
include states/policy/local.mk
include states/rehearse/local.mk
include states/edit/local.mk
include states/types/archive/local.mk
include states/data/local.mk
include states/grains/local.mk
include states/info/local.mk
include states/network/local.mk
include states/pillar/local.mk
include states/python/local.mk
libstates_a_SOURCES += states/pillar.h
