"""The structures of runtime_support/api/abi.h."""

import re
from ctypes import (
    CFUNCTYPE,
    POINTER,
    PYFUNCTYPE,
    Structure,
    c_char,
    c_char_p,
    c_int32,
    c_int64,
    c_size_t,
    c_uint32,
    c_uint64,
    c_void_p,
    string_at,
)
from pathlib import Path

MAX_RANK = 16
TENSOR, SEQUENCE, NONE = 0, 1, 2
VALUE_ALLOCATE = 1
PORT_OPTIONAL, PORT_VALUE, PORT_DEFAULT, PORT_KEYS = 1, 2, 4, 16
STRING = 8
FLUSH_DENORMALS = 1
STATE_ALLOCATE, STATE_GROW = 1, 2
_SETS = Path(__file__).with_name("instruction_sets.def").read_text()
ISAS = {
    name: int(number)
    for name, number in re.findall(r"^INGOT_SET\((\w+), (\d+),", _SETS, re.MULTILINE)
}


class Value(Structure):
    _fields_ = (
        ("kind", c_int32),
        ("type", c_int32),
        ("rank", c_int32),
        ("flags", c_uint32),
        ("shape", c_int64 * MAX_RANK),
        ("data", c_void_p),
        ("capacity", c_size_t),
        ("items", c_void_p),
        ("length", c_size_t),
        ("reserved", c_void_p * 2),
    )


class Pool(Structure):
    _fields_ = (
        ("threads", c_int32),
        ("parallel_for", c_void_p),
        ("destroy", CFUNCTYPE(None, c_void_p)),
    )


class Context(Structure):
    _fields_ = (
        ("workspace", c_void_p),
        ("workspace_bytes", c_size_t),
        ("threads", c_int32),
        ("max_isa", c_int32),
        ("flags", c_uint32),
        ("reserved_flags", c_uint32),
        ("pool", c_void_p),
        ("parallel_for", c_void_p),
        ("parallel_for_user", c_void_p),
        ("allocate", c_void_p),
        ("release", c_void_p),
        ("allocator_user", c_void_p),
        ("weights", c_void_p),
        ("weights_bytes", c_size_t),
        ("profile", c_void_p),
        ("profile_user", c_void_p),
        ("random_state", c_uint64),
        ("reserved", c_void_p * 16),
        ("message", c_char * 512),
    )


class Dim(Structure):
    _fields_ = (
        ("name", c_char_p),
        ("field", c_char_p),
        ("lower", c_int64),
        ("upper", c_int64),
    )


class Axis(Structure):
    _fields_ = (("formula", c_char_p), ("size", c_int64), ("dim", c_int32))


class Port(Structure):
    _fields_ = (
        ("name", c_char_p),
        ("kind", c_int32),
        ("type", c_int32),
        ("rank", c_int32),
        ("flags", c_uint32),
        ("axes", POINTER(Axis)),
    )


_CALL = (c_void_p, c_void_p, c_size_t, c_void_p, c_size_t)


class Model(Structure):
    # A CFUNCTYPE releases the GIL, which is not worth it for the quick calls.
    _fields_ = (
        ("version", c_int32),
        ("dim_count", c_int32),
        ("input_count", c_int32),
        ("output_count", c_int32),
        ("launch_count", c_int32),
        ("flags", c_uint32),
        ("name", c_char_p),
        ("compiler", c_char_p),
        ("dims", POINTER(Dim)),
        ("inputs", POINTER(Port)),
        ("outputs", POINTER(Port)),
        ("launches", POINTER(c_char_p)),
        ("weights_file", c_char_p),
        ("plan_values", PYFUNCTYPE(c_int32, *_CALL, c_void_p)),
        ("run_values", CFUNCTYPE(c_int32, *_CALL)),
        ("release", PYFUNCTYPE(None, c_void_p, c_void_p)),
        ("pool_create", CFUNCTYPE(c_void_p, c_int32)),
        ("isa", PYFUNCTYPE(c_int32, c_void_p)),
        ("check_weights", CFUNCTYPE(c_int32, c_void_p)),
    )


class String(Structure):
    _fields_ = (("data", c_void_p), ("length", c_size_t))

    def __str__(self) -> str:
        return string_at(self.data, self.length).decode(errors="replace")


class OutputDetails(Structure):
    _fields_ = (
        ("key_type", c_int32),
        ("key_count", c_size_t),
        ("keys", c_void_p),
        ("axis_names", POINTER(c_char_p)),
    )


class Property(Structure):
    _fields_ = (("key", String), ("value", String))


class Metadata(Structure):
    _fields_ = (
        ("producer", String),
        ("graph_name", String),
        ("domain", String),
        ("description", String),
        ("graph_description", String),
        ("version", c_int64),
        ("property_count", c_size_t),
        ("properties", POINTER(Property)),
    )


class State(Structure):
    _fields_ = (
        ("memory", c_void_p),
        ("bytes", c_size_t),
        ("capacity", c_int64),
        ("flags", c_uint32),
        ("reserved_flags", c_uint32),
        ("length", c_int64),
        ("model", c_uint64),
        ("reserved", c_void_p * 4),
    )


class StateFunctions(Structure):
    _fields_ = (
        ("plan_values", PYFUNCTYPE(c_int32, c_void_p, *_CALL, c_void_p)),
        ("run_values", CFUNCTYPE(c_int32, c_void_p, *_CALL)),
        ("truncate", PYFUNCTYPE(c_int32, c_void_p, c_void_p, c_int64)),
        ("copy", CFUNCTYPE(c_int32, c_void_p, c_void_p, c_void_p)),
        ("save", CFUNCTYPE(c_int32, c_void_p, c_void_p, c_void_p, c_void_p)),
        ("load", CFUNCTYPE(c_int32, c_void_p, c_void_p, c_char_p, c_size_t)),
        ("release", PYFUNCTYPE(None, c_void_p, c_void_p)),
    )


class Model2(Structure):
    _fields_ = (
        ("model", Model),
        ("metadata", Metadata),
        ("output_details", POINTER(OutputDetails)),
        ("constant_input_count", c_size_t),
        ("constant_inputs", POINTER(c_char_p)),
        ("get_default", PYFUNCTYPE(c_int32, c_void_p, c_size_t, c_void_p)),
        ("state", POINTER(StateFunctions)),
    )
