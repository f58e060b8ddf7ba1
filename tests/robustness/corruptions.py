"""Seeded, bounded ways to damage a file. Each takes its bytes and a random.Random."""

import gzip
import io
import json
import re
import struct
import zipfile

import pydicom
import yaml

NUMBERS = [0, -1, 1, 2, 3, 255, 9999, 65535, 2**31 - 1, -(2**31), 2**63, 10**30, 1e-300, 1e308, 0.5, float("nan")]
VALUES = [*NUMBERS, float("inf"), 10**400, None, True, "", "x", "\0", "../x", "x" * 5000, [], [[]], [1, "a"], {}]
VALUES += [{"a": {}}, {1: 2}, [None], [0, 0, 0]]


def _place(content, rng):
    """Headers come first, and are where damage is most varied."""
    return rng.randrange(min(len(content), rng.choice([400, 1500, len(content)])))


def truncate(content, rng):
    return content[: _place(content, rng)]


def flip_bits(content, rng):
    damaged = bytearray(content)
    for _ in range(rng.choice([1, 1, 3, 10])):
        damaged[_place(content, rng)] ^= 1 << rng.randrange(8)
    return bytes(damaged)


def swap_chunks(content, rng):
    a, b, c = sorted(_place(content, rng) for _ in range(3))
    return content[:a] + content[b:c] + content[a:b] + content[c:]


def repeat_chunk(content, rng):
    at = _place(content, rng)
    return content[:at] + content[at : at + rng.choice([1, 8, 100])] * rng.choice([1, 2, 1000]) + content[at:]


def absurd_binary_number(content, rng):
    word = rng.choice([b"\xff\x7f", b"\xff\xff", b"\0\0\0\0", b"\xff\xff\xff\x7f", b"\xfe\xff\xff\xff"])
    word = rng.choice([word, struct.pack("<f", rng.choice([1e38, -1e38, 1e-38, float("inf"), float("nan")]))])
    at = _place(content, rng) // len(word) * len(word)
    return content[:at] + word + content[at + len(word) :]


def absurd_written_number(content, rng):
    numbers = list(re.finditer(rb"-?\d+(\.\d+)?", content[:4000]))
    if not numbers:
        return content
    start, end = rng.choice(numbers).span()
    return content[:start] + str(rng.choice(NUMBERS)).encode() + content[end:]


BYTES = [truncate, flip_bits, swap_chunks, repeat_chunk, absurd_binary_number, absurd_written_number]


def any_bytes(content, rng):
    return rng.choice(BYTES)(content, rng)


def within_gzip(content, rng):
    return gzip.compress(any_bytes(gzip.decompress(content), rng))


def _change_a_value(tree, rng):
    while True:
        key = rng.choice(list(tree) if isinstance(tree, dict) else range(len(tree)))
        if not (tree[key] and isinstance(tree[key], dict | list) and rng.random() < 0.85):
            break
        tree = tree[key]
    if rng.random() < 0.15:
        del tree[key]
    else:
        tree[key] = rng.choice(VALUES)


def wrong_yaml_type(content, rng):
    tree = yaml.safe_load(content)
    _change_a_value(tree, rng)
    return yaml.safe_dump(tree).encode()


def absurd_dicom_value(content, rng):
    dataset = pydicom.dcmread(io.BytesIO(content))
    element = rng.choice([element for element in dataset.iterall() if element.VR in ("DS", "IS", "US")])
    choices = {"US": [0, 1, 7, 9999, 65535], "IS": [0, -1, 2**31 - 1], "DS": [0, -1, 1e-30, 1e6, 1e30, 1e308]}
    values = list(element.value) if element.VM > 1 else [element.value]
    values[rng.randrange(len(values))] = rng.choice(choices[element.VR])
    element.value = rng.choice([values, values, values, values[1:], values * 2])
    dataset.save_as(buffer := io.BytesIO())
    return buffer.getvalue()


def unzipped(content):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def zipped(members):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def move_member(content, rng):
    members = unzipped(content)
    name = rng.choice(list(members))
    moved = members.pop(name)
    if new_name := rng.choice([None, f"../{name}", f"../../{name}", name.upper(), f"{name}.old"]):
        members[new_name] = moved
    return zipped(members)


def within_member(content, rng):
    members = unzipped(content)
    name = rng.choice([name for name in members if "sheet1" in name] * 8 + list(members))
    return zipped(members | {name: any_bytes(members[name], rng)})


def wrong_json_type(content, rng):
    members = unzipped(content)
    tree = json.loads(members["model.json"])
    _change_a_value(tree, rng)
    return zipped(members | {"model.json": json.dumps(tree)})
