import http.client
import json
from urllib.parse import urlsplit


def request(address, path, body=None, headers=None):
    """Always to our own server: other names appear only as the text of a header."""
    connection = http.client.HTTPConnection("127.0.0.1", urlsplit(address).port, timeout=60)
    data = json.dumps(body).encode() if isinstance(body, dict) else body
    connection.request("GET" if body is None else "POST", path, data, headers or {})
    with connection.getresponse() as response:
        answer = response.status, response.read().decode(), response.headers
    connection.close()
    return answer
