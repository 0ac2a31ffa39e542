"""Work for each bulk path, which the enclave can send all at once and the proxy do in 300 ms."""

import struct
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from sgxusb_rig import Loopback, Printer, Stick
from tests.support.paths import BULK_IN, BULK_OUT, noise
from tests.support.peer import Path

_PIECE = 256
_BLOCK = 4096
_PIECES = [noise(_BLOCK)[at : at + _PIECE] for at in range(0, _BLOCK, _PIECE)]
_DATA, _END_JOB, _STATUS = 1, 2, 3
_SUBMIT, _OUT, _RAW_DONE = 1, 2, 5
_READ, _WRITE, _STORAGE_DONE = 2, 3, 7
_LONG_SLOTS = (2, 3)
_GET_DEVICE_DESCRIPTOR = bytes.fromhex("8006 0100 0000")
_STORE_IN_LOOPBACK = bytes.fromhex("4001 0000 0000")
_FORMAT_FOR_ONE_COMMIT = bytes.fromhex("01 00000001") + b"volume"


class Load(NamedTuple):
    make_device: Callable
    """Gets a folder for its files."""
    request: tuple
    send: Callable
    is_done: Callable
    """Gets the records that the path has sent."""


def _submit(session, slot, endpoint, length, setup=bytes(6)):
    session.send(Path.RAW_USB, _SUBMIT, struct.pack(">BBHH", slot, endpoint, length, 0) + setup)


def _print(session):
    for piece in _PIECES:
        session.send(Path.PRINTER, _DATA, piece)
    session.send(Path.PRINTER, _END_JOB)


def _has_printed(records):
    return records[-1].kind == _STATUS and records[-1].payload[:12] == struct.pack(">QI", _BLOCK, 1)


def _read_raw(session):
    _submit(session, 0, 0, 18, _GET_DEVICE_DESCRIPTOR)
    for slot in _LONG_SLOTS:
        _submit(session, slot, BULK_IN, _BLOCK)


def _write_raw(session, endpoint=BULK_OUT, setup=bytes(6)):
    for slot in _LONG_SLOTS:
        _submit(session, slot, endpoint, _BLOCK, setup)
        for piece in _PIECES:
            session.send(Path.RAW_USB, _OUT, bytes([slot]) + piece)


def _has_moved_both(records):
    ends = {record.payload for record in records if record.kind == _RAW_DONE}
    return ends >= {struct.pack(">BHH", slot, 0, _BLOCK) for slot in _LONG_SLOTS}


def _write_and_read(session):
    block = (5).to_bytes(4)
    for piece in _PIECES:
        session.send(Path.STORAGE, _WRITE, block + piece)
    session.send(Path.STORAGE, _READ, block)


def _has_read_it_back(records):
    kinds = [record.kind for record in records]
    data = b"".join(record.payload for record in records)
    return kinds.count(_STORAGE_DONE) == 2 and data == noise(_BLOCK)


def _loopback(_folder):
    return Loopback(endless=True)


LOADS = {
    "printing": Load(
        lambda _folder: Printer(bytes_per_ms=30), (Path.PRINTER, None), _print, _has_printed
    ),
    "raw in": Load(_loopback, (Path.RAW_USB, bytes(4)), _read_raw, _has_moved_both),
    "raw out": Load(_loopback, (Path.RAW_USB, bytes(4)), _write_raw, _has_moved_both),
    "raw control": Load(
        _loopback,
        (Path.RAW_USB, bytes(4)),
        partial(_write_raw, endpoint=0, setup=_STORE_IN_LOOPBACK),
        _has_moved_both,
    ),
    "storage": Load(
        lambda folder: Stick(folder / "stick"),
        (Path.STORAGE, _FORMAT_FOR_ONE_COMMIT),
        _write_and_read,
        _has_read_it_back,
    ),
}
