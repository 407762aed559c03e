def seeds() -> dict[str, bytes]:
    return {"first": b'{ "q": {"a": 1} , "q": 2, "b": [{"q": 1}, {"t": [1], "q": null}]}',
            "only": b'{"\\u0071": 1}', "python": b'\xef\xbb\xbf{"a": [NaN, -Infinity], "t": true}'}
