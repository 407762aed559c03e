from fixtures import onnx_wire as wire
from fixtures.onnx_wire import initializers, model, number, packed, string, tensor


def seeds() -> dict[str, bytes]:
    raw = tensor("raw", wire.FLOAT, [2, 1], string(wire.RAW_DATA, bytes(8)))
    in_itself = wire.external(location="input.onnx", offset=1, length=4)
    return {
        "raw": model(initializers(raw), string(2, "maker") + wire.entry(14, "key", "value")
                     + string(8, string(1, "") + number(2, 13))),
        "typed": model(initializers(
            tensor("a", wire.INT64, [3], packed(wire.INT64_DATA, [-1, 300]) + number(7, 1)),
            tensor("b", wire.FLOAT, [2], string(4, bytes(4)) + wire.fixed(4, bytes(4))),
            tensor("c", wire.DOUBLE, [1], string(wire.DOUBLE_DATA, bytes(8))),
            tensor("d", wire.BOOL, [2], packed(wire.INT32_DATA, [0, 1])))),
        "int4": model(initializers(tensor("a", 22, [3], string(wire.RAW_DATA, b"ab")),
                                   tensor("b", 21, [2, 2], packed(wire.INT32_DATA, [1, 255])))),
        "restarts": model(initializers(
            tensor("w", wire.INT8, [4200], packed(wire.INT32_DATA, [1] * 4199 + [-1])))),
        "external": model(initializers(
            tensor("w", wire.UINT8, [4], in_itself))),
        "nested": model(wire.branch(wire.branch(initializers(raw))) + string(15, string(1, raw)),
                        string(20, string(2, initializers(raw))) + string(25, string(7, b""))),
        "constants": model(wire.constant("a", "value", string(5, raw))
                           + wire.constant("b", "value_ints", number(8, 1) + number(8, 2))
                           + wire.constant("c", "value_float", wire.fixed(2, bytes(4)))),
    }
