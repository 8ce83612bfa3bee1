"""Runs a script in headless Chromium, on a page of a folder served from here."""

import json
import os
import queue
import signal
import subprocess
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

PAGE = """<!doctype html><meta charset="utf-8"><body><script type="module">
const result = await (async () => { %s })().catch(String);
fetch("/", { method: "POST", body: JSON.stringify(result) });
</script>"""
FLAGS = """--headless --no-sandbox --disable-gpu --no-first-run --no-proxy-server
--disable-background-networking --disable-component-update"""


def visit(folder, script):
    """Gives what the body of an async function returns, or the text of its error."""
    results = queue.Queue()

    class Handler(SimpleHTTPRequestHandler):
        def do_POST(self):
            results.put(
                json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            )
            self.send_response(204)
            self.end_headers()

    (folder / "test.html").write_text(PAGE % script)
    handler = partial(Handler, directory=folder)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}/test.html"
        profile = f"--user-data-dir={folder / 'profile'}"
        command = ["chromium", *FLAGS.split(), profile, address]
        with subprocess.Popen(command, start_new_session=True) as browser:
            try:
                return results.get(timeout=180)
            finally:
                os.killpg(browser.pid, signal.SIGKILL)
                server.shutdown()
