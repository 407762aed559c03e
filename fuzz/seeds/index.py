import json


def seeds() -> dict[str, bytes]:
    maps = {"plain": {"first": "a", "second": "b"},
            "twins": {"first": "./a", "twin": "b", "second": "c", "é\0": "a"},
            "tied": {"first": "a", "head": "a"},
            "missing": {"first": "c", "second": "../d"}}
    return {name: json.dumps({"metadata": {"total_size": 4}, "weight_map": weights}).encode()
            for name, weights in maps.items()}
