#include "agent/cli/command.h"

int main(int argc, char **argv)
{
    AUTO_ARENA struct arena *arena = arena_new();
    return command_main(arena, argc, argv);
}
