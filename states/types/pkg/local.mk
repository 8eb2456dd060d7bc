libstates_a_SOURCES += states/types/pkg/apt.c states/types/pkg/dnf.c states/types/pkg/provider.h
libstates_a_SOURCES += states/types/pkg/dpkg.c states/types/pkg/dpkg.h
libstates_a_SOURCES += states/types/pkg/packages.c states/types/pkg/change.c states/types/pkg/packages.h
libstates_a_SOURCES += states/types/pkg/version.c states/types/pkg/version.h
libstates_a_SOURCES += states/types/pkg/installed.c states/types/pkg/states.c states/modules/pkg.c
