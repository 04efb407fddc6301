"""A real web site on loopback, for tests."""

import contextlib
import socket
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

HTML = "text/html; charset=utf-8"


class Request(BaseHTTPRequestHandler):
    """What a handler is given: `path`, `headers`, `command`, `body`, `reply()`, and `wfile` for raw bytes."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        site = self.server.site
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        site.requests.append(self.path)
        site.headers.append(self.headers)
        handler = site.routes.get(self.path) or site.routes.get(self.path.partition("?")[0])
        answer = handler(self) if handler else ("Not found", 404)
        if answer is not None:
            self.reply(*answer if isinstance(answer, tuple) else (answer,))

    do_POST = do_GET

    def reply(self, body, status=200, headers=None, content_type=HTML):
        body = body.encode() if isinstance(body, str) else body
        self.send_response(status)
        for name, value in {
            "Content-Type": content_type,
            "Content-Length": len(body),
            **(headers or {}),
        }.items():
            if value is not None:
                self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def hang_up(self):
        self.close_connection = True

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = 256

    def process_request(self, request, client_address):
        self.site.connections.append(request)
        super().process_request(request, client_address)

    def handle_error(self, request, client_address):
        # Clients hang up on purpose; a mistake in a handler should still be seen.
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(request, client_address)


class Site:
    def __init__(self, host="127.0.0.1"):
        self.routes = {}
        self.requests = []  # the paths asked, queries included, in order
        self.headers = []  # the headers of those requests
        self.connections = []
        self._server = Server((host, 0), Request)
        self._server.site = self
        self.host, self.port = self._server.server_address
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def url(self, path="/"):
        return f"http://{self.host}:{self.port}{path}"

    def serve(self, path, body, status=200, headers=None, content_type=HTML):
        """Answer `path` with a fixed reply, and return its address."""
        return self.route(path, lambda _: (body, status, headers, content_type))

    def route(self, path, handler):
        """Answer `path`, with any query, by calling `handler(request)`, and return its address.

        The handler returns a body, or a tuple of the arguments of `Request.reply`, or None if it has replied.
        """
        self.routes[path] = handler
        return self.url(path)

    def clear(self):
        """Forget the requests seen so far. The pages stay."""
        self.requests.clear()
        self.headers.clear()

    def close(self):
        self._server.shutdown()
        self._server.server_close()
        for connection in self.connections:
            with contextlib.suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()
