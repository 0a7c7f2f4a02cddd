"""Talking to the master as a pod would."""

import base64
import contextlib
import queue

import grpc


def field(number, *parts):
    """A protobuf field: a number below 128, or up to 127 bytes of text or of other fields."""
    if parts and isinstance(parts[0], int):
        return bytes([number << 3, *parts])
    body = b"".join(part.encode() if isinstance(part, str) else part for part in parts)
    return bytes([number << 3 | 2, len(body)]) + body


def fell_back(reason):
    """The batch in which a driver says that Spark's own scheduler runs it."""
    return field(1, field(1, field(1, 1))) + field(1, field(5, field(2, reason)))


@contextlib.contextmanager
def streams(plane, operator):
    secret = plane.get("/api/v1/namespaces/firesteel/secrets/firesteel-ca")
    trust = grpc.ssl_channel_credentials(base64.b64decode(secret["data"]["tls.crt"]))
    options = [("grpc.ssl_target_name_override", "firesteel-master"), ("grpc.enable_http_proxy", 0)]
    opened = []

    def connect(method, token):
        """Opens a stream, trusting the Secret's authority. Gives it and its queue of batches."""
        channel = grpc.secure_channel(f"127.0.0.1:{operator.port}", trust, options)
        outbox = queue.SimpleQueue()
        opened.append((channel, outbox))
        call = channel.stream_stream(f"/firesteel.v1.Master/{method}")
        headers = [("authorization", f"Bearer {token}")]
        return call(iter(outbox.get, None), metadata=headers, timeout=60), outbox

    try:
        yield connect
    finally:
        for channel, outbox in opened:
            outbox.put(None)
            channel.close()
