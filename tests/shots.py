"""Synthetic photos with a camera's metadata."""

import cv2
import numpy as np
from PIL import ExifTags, Image

Tag, GPS = ExifTags.Base, ExifTags.GPS


def scene(seed, left=0):
    """A 192 by 144 view of a wide landscape, from `left` pixels along it."""
    blobs = np.random.default_rng(seed).integers(30, 200, (6, 30, 3), dtype=np.uint8)
    return cv2.resize(blobs, (720, 144), interpolation=cv2.INTER_CUBIC)[:, left : left + 192].copy()


def exif_of(taken=None, camera=None, place=None):
    exif = Image.Exif()
    if taken is not None:
        exif.get_ifd(ExifTags.IFD.Exif)[Tag.DateTimeOriginal] = taken
    if camera:
        exif[Tag.Make], exif[Tag.Model] = camera
    if place:
        gps, (latitude, longitude) = exif.get_ifd(ExifTags.IFD.GPSInfo), place
        gps[GPS.GPSLatitudeRef], gps[GPS.GPSLongitudeRef] = "NS"[latitude < 0], "EW"[longitude < 0]
        for tag, degrees in ((GPS.GPSLatitude, abs(latitude)), (GPS.GPSLongitude, abs(longitude))):
            gps[tag] = (degrees // 1, degrees % 1 * 60 // 1, round(degrees * 3600 % 60, 2))
    return exif


def write_shot(path, picture, taken=None, camera=None, place=None, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(picture).save(path, exif=exif_of(taken, camera, place).tobytes(), **options)
    return path


def xmp_of(attributes="", elements=""):
    return f"""<x:xmpmeta xmlns:x="adobe:ns:meta/">
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<rdf:Description rdf:about="" xmlns:exif="http://ns.adobe.com/exif/1.0/"
 xmlns:tiff="http://ns.adobe.com/tiff/1.0/" xmlns:photoshop="http://ns.adobe.com/photoshop/1.0/"
 {attributes}>{elements}</rdf:Description></rdf:RDF></x:xmpmeta>""".encode()
