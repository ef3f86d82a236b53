"""A small server on loopback that gives a folder over HTTP. Each subfolder is also a bucket, with S3's listing.

It checks no signature, and can be told to be slow or to fail. As a script it serves FOLDER with DELAY seconds a
request, and prints its URL. With a third argument it speaks TLS, and writes its certificate there.
"""

import asyncio
import email.utils
import os
import ssl
import subprocess
import sys
import threading
import urllib.parse
from dataclasses import dataclass, field
from xml.sax.saxutils import escape


@dataclass
class Request:
    method: str
    target: str
    headers: dict

    @property
    def path(self):
        return urllib.parse.unquote(self.target.partition("?")[0])

    @property
    def query(self):
        return dict(urllib.parse.parse_qsl(self.target.partition("?")[2], keep_blank_values=True))

    @property
    def is_listing(self):
        return "list-type=" in self.target


@dataclass
class Response:
    status: int
    headers: dict = field(default_factory=dict)
    body: bytes = b""
    sent: int | None = None  # Only this many bytes of the whole message, head and all.
    stalls: bool = False  # After those, the connection stays open and silent.


def failure(status, code, **headers):
    body = f"<Error><Code>{code}</Code><Message>quotes-a-secret</Message></Error>".encode()
    return Response(status, {name.replace("_", "-"): value for name, value in headers.items()}, body)


def make_tls(certificate, name="IP:127.0.0.1"):
    """Writes a self-signed certificate there, and gives a server's context for it."""
    making = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=test -addext"
    command = [*making.split(), f"subjectAltName={name}", "-keyout", f"{certificate}.key", "-out", certificate]
    subprocess.run(command, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, f"{certificate}.key")
    return context


class _Connection(asyncio.Protocol):
    def __init__(self, server):
        self.server, self.received = server, b""

    def connection_made(self, transport):
        self.transport = transport
        self.server.connections.add(transport)

    def connection_lost(self, error):
        self.server.connections.discard(self.transport)

    def data_received(self, data):
        self.received += data
        if not self.received.endswith(b"\r\n\r\n"):
            return
        first, *lines = self.received.decode("latin-1").split("\r\n")[:-2]
        self.received = b""
        headers = {name.lower(): value.strip() for name, _, value in (line.partition(":") for line in lines)}
        request = Request(*first.split()[:2], headers)
        self.server.arrive(request)
        self.server.loop.call_later(self.server.delay, self.answer, request)

    def answer(self, request):
        self.server.waiting -= 1
        response = self.server.respond(request)
        headers = {"Content-Length": len(response.body)} | response.headers
        lines = "".join(f"{name}: {value}\r\n" for name, value in headers.items() if value is not None)
        message = f"HTTP/1.1 {response.status} Status\r\n{lines}\r\n".encode()
        message += b"" if request.method == "HEAD" else response.body
        self.transport.write(message[: response.sent])
        if not response.stalls and (response.sent is not None or headers["Content-Length"] is None):
            self.transport.close()


class FileServer:
    """`fault(request, response)` may give another response. `requests` has all that came."""

    def __init__(self, folder, delay=0.0, tls=None, keeps_log=True):
        self.folder, self.delay, self.keeps_log = os.fspath(folder), delay, keeps_log
        self.fault, self.page_size = None, 1000
        self.requests, self.waiting, self.most_waiting, self.connections = [], 0, 0, set()
        self.loop = asyncio.new_event_loop()
        listening = self.loop.create_server(lambda: _Connection(self), "127.0.0.1", 0, backlog=1024, ssl=tls)
        self.listener = self.loop.run_until_complete(listening)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.listener.sockets[0].getsockname()[1]}"
        self.thread = threading.Thread(target=self.loop.run_forever, daemon=True)
        self.thread.start()

    def stop(self):
        async def close():
            self.listener.close()
            for transport in list(self.connections):
                transport.abort()
            await asyncio.sleep(0)

        if self.thread.is_alive():
            asyncio.run_coroutine_threadsafe(close(), self.loop).result()
            self.loop.call_soon_threadsafe(self.loop.stop)
            self.thread.join()
            self.loop.close()

    def arrive(self, request):
        if self.keeps_log:
            self.requests.append(request)
        self.waiting += 1
        self.most_waiting = max(self.most_waiting, self.waiting)

    def respond(self, request):
        response = self.listing(request) if request.is_listing else self.file(request)
        return (self.fault and self.fault(request, response)) or response

    def file(self, request):
        try:
            with open(self.folder + request.path, "rb", buffering=0) as file:
                info = os.fstat(file.fileno())
                etag = f'"{info.st_ino:x}-{info.st_mtime_ns:x}"'
                headers = {"ETag": etag, "Last-Modified": email.utils.formatdate(info.st_mtime, usegmt=True)}
                if request.headers.get("if-match") not in (None, etag):
                    return failure(412, "PreconditionFailed")
                if request.method == "HEAD":
                    return Response(200, headers | {"Content-Length": info.st_size})
                if "range" not in request.headers:
                    return Response(200, headers, file.read())
                first, last = map(int, request.headers["range"].removeprefix("bytes=").split("-"))
                if first >= info.st_size:
                    return failure(416, "InvalidRange")
                last = min(last, info.st_size - 1)
                headers["Content-Range"] = f"bytes {first}-{last}/{info.st_size}"
                return Response(206, headers, os.pread(file.fileno(), last + 1 - first, first))
        except OSError:
            return failure(404, "NoSuchKey")

    def listing(self, request):
        bucket, query = self.folder + request.path.rstrip("/"), request.query
        if not os.path.isdir(bucket):
            return failure(404, "NoSuchBucket")
        prefix = query.get("prefix", "")
        entries = os.scandir(f"{bucket}/{prefix}") if os.path.isdir(f"{bucket}/{prefix}") else []
        keys = sorted(prefix + entry.name + "/" * entry.is_dir() for entry in entries)
        # As S3's do, the tokens have signs that need escaping.
        start = int(query.get("continuation-token", "+/=0").removeprefix("+/="))
        end = start + self.page_size
        parts = [f"<Prefix>{escape(prefix)}</Prefix><IsTruncated>{str(end < len(keys)).lower()}</IsTruncated>"]
        parts += [f"<NextContinuationToken>+/={end}</NextContinuationToken>"] * (end < len(keys))
        for key in keys[start:end]:
            shape = "<CommonPrefixes><Prefix>{}</Prefix></CommonPrefixes>"
            parts.append((shape if key.endswith("/") else "<Contents><Key>{}</Key></Contents>").format(escape(key)))
        return Response(200, {}, f"<ListBucketResult>{''.join(parts)}</ListBucketResult>".encode())


if __name__ == "__main__":
    served = FileServer(
        sys.argv[1], float(sys.argv[2]), make_tls(sys.argv[3]) if sys.argv[3:] else None, keeps_log=False
    )
    print(served.url, flush=True)
    sys.stdin.read()
