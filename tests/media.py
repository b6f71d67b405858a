"""Synthetic files of the kinds that real libraries hold."""

import io
import json
import os
import shutil
import subprocess
import sys
from fractions import Fraction

import av
import numpy as np
import pytest
import tifffile
from PIL import Image

from search_or_label.formats.xmp import Keyword, Packet


def write_clip(
    path, pictures, *, rate=5, rotation=0, aspect=1, codec="libx264", notes=None, **container
):
    """Each picture lasts a second. `container` is for `av.open`."""
    with av.open(str(path), "w", **container) as clip:
        clip.metadata.update(notes or {})
        stream = clip.add_stream(codec, rate)
        stream.pix_fmt = "yuvj420p" if codec == "mjpeg" else "yuv420p"
        stream.height, stream.width = pictures[0].shape[:2]
        stream.codec_context.gop_size = rate
        stream.codec_context.sample_aspect_ratio = Fraction(aspect)
        if rotation:
            stream.set_display_rotation(rotation)
        for picture in pictures:
            for _ in range(rate):
                clip.mux(stream.encode(av.VideoFrame.from_ndarray(np.ascontiguousarray(picture))))
        clip.mux(stream.encode())


def write_dng(path, picture, *, preview=None, orientation=1, taken=None):
    """A sensor's Bayer mosaic of the picture, and the camera's JPEG `preview` if one is given."""
    linear = ((picture / 255) ** 2.2 * 65535).astype(np.uint16)
    mosaic = linear[..., 1].copy()
    mosaic[::2, ::2], mosaic[1::2, 1::2] = linear[::2, ::2, 0], linear[1::2, 1::2, 2]
    camera = [(50706, "B", 4, (1, 4, 0, 0)), (50708, "s", 0, "Test"), (274, "H", 1, orientation)]
    camera += [(36867, "s", 0, taken)] if taken else []
    sensor = [(33421, "H", 2, (2, 2)), (33422, "B", 4, (0, 1, 1, 2)), (50717, "I", 1, 65535)]
    with tifffile.TiffWriter(path) as file:
        if preview is not None:
            options = {"compression": "jpeg", "rowsperstrip": len(preview), "subifds": 1}
            file.write(preview, subfiletype=1, extratags=camera, metadata=None, **options)
        tags = sensor + camera if preview is None else sensor
        file.write(mosaic, photometric="cfa", extratags=tags, metadata=None)


def jpeg_bytes(picture, **options):
    Image.fromarray(picture).save(file := io.BytesIO(), "JPEG", **{"quality": 95} | options)
    return file.getvalue()


def packet_of(*keywords, field="dc:subject"):
    """A user's own keywords."""
    packet = Packet()
    packet.set_entries(field, keywords)
    return packet.to_bytes()


def exported_packet(*names):
    packet = Packet()
    packet.add([Keyword([name], {"source": "model"}) for name in names])
    return packet.to_bytes()


def program(name, *arguments):
    if not shutil.which(name):
        pytest.skip(f"needs the program {name}")
    return subprocess.run([name, *map(str, arguments)], capture_output=True, check=True).stdout


def exiftool_fields(path):
    """Every XMP field as ExifTool reads it. A list is a list, however long."""
    (fields,) = json.loads(program("exiftool", "-json", "-struct", "-G1", "-XMP:all", path))
    return {k: v for k, v in fields.items() if k.startswith("XMP-") and k != "XMP-x:XMPToolkit"}


def keywords_in(path):
    """All of a sidecar's flat keywords, ours too."""
    return Packet.parse(path.read_bytes()).entries("dc:subject")


def without_privileges(*words):
    """Run the command line as somebody whom a file's permissions bind, which they do not root."""
    command = [sys.executable, "-m", "search_or_label", *map(str, words)]
    if os.geteuid() == 0:
        if not shutil.which("setpriv"):
            pytest.skip("needs the program setpriv, or a user other than root")
        command = ["setpriv", "--bounding-set=-dac_override,-dac_read_search", *command]
    return subprocess.run(command, capture_output=True, text=True)
