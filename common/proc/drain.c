/* pinch-drain: reads and drops what a daemon writes to the pipe of the command that started it. */
#include <errno.h>
#include <unistd.h>

int main(void)
{
    static char bytes[16 << 10];
    ssize_t length;
    do
        length = read(STDIN_FILENO, bytes, sizeof bytes);
    while (length > 0 || (length < 0 && errno == EINTR));
    return length < 0;
}
