/* Frames must come out the same however the stream is cut. The first byte is the size of its pieces. */
#include <string.h>
#include <sys/socket.h>

#include "common/base/buf.h"
#include "common/os/wire.h"
#include "tests/fuzz/fuzz.h"

#define WHOLE 32768

static struct buf read_frames(struct arena *arena, const uint8_t *data, size_t size, size_t piece)
{
    struct buf frames = { .arena = arena };
    int pair[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair) < 0)
        abort();
    struct wire wire = { .fd = pair[0] };
    for (size_t sent = 0; sent < size && !wire.ended; sent += piece) {
        if (write(pair[1], data + sent, size - sent < piece ? size - sent : piece) < 0)
            abort();
        for (struct frame frame; wire_receive(&wire, &frame);) {
            buf_printf(&frames, "%d %zu ", frame.kind, frame.length);
            buf_add(&frames, frame.bytes, frame.length);
        }
    }
    close(pair[1]);
    wire_close(&wire);
    return frames;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size == 0)
        return 0;
    AUTO_ARENA struct arena *arena = arena_new();
    struct buf whole = read_frames(arena, data + 1, size - 1, WHOLE);
    struct buf pieces = read_frames(arena, data + 1, size - 1, (size_t)data[0] + 1);
    if (whole.length != pieces.length || memcmp(buf_text(&whole), buf_text(&pieces), whole.length) != 0)
        abort();
    return 0;
}
