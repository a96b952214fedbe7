"""A rule of thumb for irises, served in the JSON of MLflow's /invocations: server.py [PORT]."""

import json
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def species(flower):
    length = flower["petal length (cm)"]
    return 0 if length < 2.5 else 1 if length < 5 else 2


class Model(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        table = request["dataframe_split"]
        flowers = [dict(zip(table["columns"], row, strict=True)) for row in table["data"]]
        reply = json.dumps({"predictions": [species(flower) for flower in flowers]}).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(reply)))
        self.end_headers()
        self.wfile.write(reply)


server = ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1]) if sys.argv[1:] else 8000), Model)
print(f"Serving on http://127.0.0.1:{server.server_port}/invocations", flush=True)
server.serve_forever()
