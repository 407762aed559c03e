def seeds() -> dict[str, bytes]:
    names = ["blk.0.weight", "a/b/kernel:0", "staging", "x.meta", "..", "/lead", "a//b", "%2F",
             "%~", "tab\t\u009b\u202e", "é" * 200, "a/" * 70]
    return {str(number): name.encode() for number, name in enumerate(names)}
