import json


def seeds() -> dict[str, bytes]:
    return {
        "head": b'HTTP/1.1 429 Slow\r\nContent-Length: 10\r\nContent-Range: bytes 0-9/99\r\n'
                b'ETag: "e"\r\nLast-Modified: now\r\nLocation: /x\r\nContent-Type: text/html\r\n'
                b'Link: <a>; rel="prev", <b>; rel="next"\r\nRateLimit: "api";r=0;t=5\r\n'
                b'Retry-After: 3\r\nContent-Encoding: gzip\r\nX-Error-Code: GatedRepo\r\n'
                b'x-amz-bucket-region: eu-west-1\r\n\r\n',
        "hub": json.dumps([{"type": "directory", "path": "d/e"},
                           {"type": "file", "path": "d/f", "size": 1, "oid": "a" * 40,
                            "lfs": {"size": 2, "oid": "b" * 64}}]).encode(),
        "s3": b"<ListBucketResult><IsTruncated>true</IsTruncated><Contents><Key>d/a&amp;</Key>"
              b"<Size>1</Size><ETag>e</ETag></Contents><CommonPrefixes><Prefix>d/e/</Prefix>"
              b"</CommonPrefixes><NextContinuationToken>t</NextContinuationToken>"
              b"<Code>NoSuchKey</Code></ListBucketResult>",
        "page": b'<a href="../">..</a><a href="./a%20b/">a</a><a href="m.gguf">m</a>',
        "message": b"https://me:word@host:1/a?key=1: no, s3://k:s/x@b/c",
    }
