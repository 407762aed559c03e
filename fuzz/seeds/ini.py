def seeds() -> dict[str, bytes]:
    return {"config": b"\xef\xbb\xbf# a comment\r\n[DEFAULT]\nregion: r\n[profile 'a b']\n"
                      b"services = s\n  more\n[services s]\ns3 =\n  endpoint_url = http://h\n"}
