"""Runs under Salt's Python beside a master: usage: salt_driver.py MASTER_CONFIG

For each line [MINION, FUN, ARGS] it publishes a job, and prints [SECONDS, RETURN]. The seconds lie between the
master's own stamps on the job's event and the return's, so the start-up of the salt command is no part of them.
"""

import json
import sys
from datetime import datetime

import salt.client

client = salt.client.LocalClient(sys.argv[1])
for line in sys.stdin:
    minion, fun, arguments = json.loads(line)
    jid = client.run_job(minion, fun, arguments, listen=True)["jid"]
    sent = client.event.get_event(tag=f"salt/job/{jid}/new", wait=120)
    returned = client.event.get_event(tag=f"salt/job/{jid}/ret/{minion}", wait=120)
    elapsed = datetime.fromisoformat(returned["_stamp"]) - datetime.fromisoformat(sent["_stamp"])
    print(json.dumps([elapsed.total_seconds(), returned["return"]]), flush=True)
