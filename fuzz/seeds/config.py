def seeds() -> dict[str, bytes]:
    return {"first": b'{ "q": {"a": 1} , "b": [{"q": 1}], "a": {"t": [1], "q": null}}',
            "only": b'{"\\u0071": 1}', "python": b'{"a": {"q": NaN}, "t": -Infinity}'}
