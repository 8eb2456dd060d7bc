"""network.connect, to a server on loopback."""

import socket


def test_a_connection_that_succeeds(minion):
    with socket.create_server(("127.0.0.1", 0)) as server:
        port = server.getsockname()[1]
        comment = f"Successfully connected to 127.0.0.1 (127.0.0.1) on tcp port {port}"
        assert minion.call("network.connect", "127.0.0.1", port) == {"result": True, "comment": comment}
