/* The entry point of the pinch program. */
#include "agent/cli/command.h"
#include "common/sandbox/mdwe.h"

int main(int argc, char **argv)
{
    memory_forbid_exec();
    AUTO_ARENA struct arena *arena = arena_new();
    return command_main(arena, argc, argv);
}
