requests:
  files:
    body: "from a file\n"
    server.py: |
      import http.server, json, os
      pages = {
          "/json": (200, "application/json", b'{"a": [1, "caf\\u00e9"]}'),
          "/yaml": (200, "application/yaml", b"a: [1, 2]"),
          "/latin": (200, "text/plain; charset=iso-8859-1", b"caf\xe9"),
          "/gone": (404, "text/plain", b"no such page"),
          "/moved": (302, "text/plain", b""),
      }
      class Handler(http.server.BaseHTTPRequestHandler):
          def answer(self):
              sent = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
              seen = [self.command, self.path, sent, *map(self.headers.get, ["Authorization", "Content-Type", "X-Shop"])]
              status, kind, body = pages.get(self.path, (200, "application/json", json.dumps(seen).encode()))
              self.send_response(status)
              self.send_header("Content-Type", kind)
              self.send_header("Location", "/echo")
              self.end_headers()
              self.wfile.write(body)
          do_GET = do_POST = do_PUT = do_DELETE = answer
      server = http.server.HTTPServer(("127.0.0.1", 8000), Handler)
      if not os.fork():
          server.serve_forever()
  setup: python3 server.py >/dev/null 2>&1
  sls: |
    {% set site = "http://127.0.0.1:8000" %}
    {% set query = salt["http.query"] %}
    functions:
      test.show_notification:
        - text: {{ [
            query(site ~ "/json"),
            query(site ~ "/json", decode=true, status=true, text=true),
            query(site ~ "/yaml", decode=true),
            query(site ~ "/latin", decode=true),
            query(site ~ "/json", headers=true).headers["Content-Type"],
            query(site ~ "/gone"),
            query(site ~ "/gone", raise_error=false, status=true),
            query(site ~ "/echo?a=1", params={"b": "x y&z"}, header_dict={"X-Shop": "open"}),
            query(site ~ "/echo", method="POST", data={"a": "x y", "b": 2}, header_list=["X-Shop: open"]),
            query(site ~ "/echo", method="PUT", data_file="/scratch/body", username="ann", password="opensesame"),
            query(site ~ "/echo", method="DELETE"),
            query(site ~ "/moved", method="POST", data="a"),
            query(site ~ "/echo", method="POST", data="a", test=true),
            salt["http.wait_for_successful_query"](site ~ "/json", wait_for=5),
            (site ~ "/json") | http_query,
          ] | json | json }}
    status: {http.query: [name: "{{ site }}/json", status: 200]}
    both: {http.query: [name: "{{ site }}/json", status: 200, match: caf, decode: true]}
    wrong-text: {http.query: [name: "{{ site }}/json", status: 200, match: tea]}
    patterns: {http.query: [name: "{{ site }}/json", status: "2..", status_type: pcre, match: "c.f", match_type: pcre]}
    listed: {http.query: [name: "{{ site }}/gone", status: [200, 404], status_type: list]}
    unlisted: {http.query: [name: "{{ site }}/gone", status: [200, 201], status_type: list]}
    no-expectation: {http.query: [name: "{{ site }}/json"]}
    posted: {http.query: [name: "{{ site }}/echo", method: POST, data: hello, match: hello]}
    waited: {http.wait_for_successful_query: [name: "{{ site }}/json", status: 200]}
    gave-up: {http.wait_for_successful_query: [name: "{{ site }}/gone", status: 200, wait_for: 0]}
  runs: [real]
