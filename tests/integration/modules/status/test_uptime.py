"""status.uptime, against the kernel's clock."""

import time


def test_uptime_counts_from_the_boot(minion):
    before = int(time.clock_gettime(time.CLOCK_BOOTTIME))
    uptime = minion.call("status.uptime")
    assert before - 1 <= uptime["seconds"] <= time.clock_gettime(time.CLOCK_BOOTTIME)
    assert uptime["since_iso"].startswith(time.strftime("%Y-%m-%dT%H:%M:%S.", time.gmtime(uptime["since_t"])))
