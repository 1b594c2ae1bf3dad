"""Make tiny audio files of silence, and tag them as MusicBrainz Picard does."""

import struct
import wave
from io import BytesIO
from pathlib import Path

import mutagen
from mutagen import id3
from mutagen.ogg import OggPage

SECONDS = 2
_MP4_ATOMS = {"artist": "©ART", "title": "©nam", "album": "©alb", "date": "©day", "genre": "©gen"}
_ID3_FRAMES = {"artist": "TPE1", "title": "TIT2", "album": "TALB", "date": "TDRC", "genre": "TCON"}
_ID3_FRAMES |= {"isrc": "TSRC", "albumartist": "TPE2", "originaldate": "TDOR"}


def audio_file(path, *, id3_version=4, **tags):
    """Write a file in the format of its suffix. Tags have Vorbis' names, but for `mbid`."""
    (path := Path(path)).parent.mkdir(parents=True, exist_ok=True)
    suffix = path.suffix.lower()
    path.write_bytes(_SILENCE[suffix])
    if not tags:
        return path.absolute()
    file = mutagen.File(path)
    if file.tags is None:
        file.add_tags()
    set_tag = {".mp3": _set_id3, ".wav": _set_id3, ".m4a": _set_mp4}.get(suffix, _set_vorbis)
    for name, values in tags.items():
        set_tag(file.tags, name, [values] if isinstance(values, str) else values)
    if id3_version == 3:
        file.tags.update_to_v23()
        file.save(v2_version=3)
    else:
        file.save()
    return path.absolute()


def _set_vorbis(tags, name, values):
    tags["musicbrainz_trackid" if name == "mbid" else name] = values


def _set_id3(tags, name, values):
    if name == "mbid":
        tags.add(id3.UFID(owner="http://musicbrainz.org", data=values[0].encode()))
    elif name in _ID3_FRAMES:
        tags.add(id3.Frames[_ID3_FRAMES[name]](encoding=1, text=values))
    else:
        tags.add(id3.TXXX(encoding=1, desc=name.upper(), text=values))


def _set_mp4(tags, name, values):
    if name in _MP4_ATOMS:
        tags[_MP4_ATOMS[name]] = values
    else:
        name = "MusicBrainz Track Id" if name == "mbid" else name.upper()
        tags[f"----:com.apple.iTunes:{name}"] = [value.encode() for value in values]


def _mp3():
    """MPEG 2.5, layer III, in mono at 8 kHz and 8 kbit/s, has 576 samples in 72 bytes."""
    return b"\xff\xe3\x18\xc0".ljust(72, b"\0") * round(SECONDS * 8000 / 576)


def _wav():
    with wave.open(file := BytesIO(), "wb") as sound:
        sound.setparams((1, 1, 8000, 0, "NONE", ""))
        sound.writeframes(b"\x80" * 8000 * SECONDS)
    return file.getvalue()


def _flac():
    """One frame holds all samples, as a constant."""
    samples = 8000 * SECONDS
    layout = (8000 << 44 | 15 << 36 | samples).to_bytes(8)
    info = struct.pack(">HH", samples, samples) + bytes(6) + layout + bytes(16)
    header = b"\xff\xf8\x74\x08\x00" + (samples - 1).to_bytes(2)
    frame = header + _crc(header, 0x07, 8).to_bytes(1) + bytes(3)
    return b"fLaC\x80" + len(info).to_bytes(3) + info + frame + _crc(frame, 0x8005, 16).to_bytes(2)


def _crc(data, polynomial, bits):
    crc = 0
    for byte in data:
        crc ^= byte << bits - 8
        for _ in range(8):
            crc = (crc << 1 ^ polynomial * (crc >> bits - 1)) % 2**bits
    return crc


def _ogg(headers, packets, samples):
    pages = []
    for number, content in enumerate([headers[:1], headers[1:], packets]):
        page = OggPage()
        page.serial, page.sequence, page.packets = 1, number, content
        page.first, page.last, page.position = number == 0, number == 2, samples * (number == 2)
        pages.append(page.write())
    return b"".join(pages)


def _opus():
    head = b"OpusHead" + struct.pack("<BBHIhB", 1, 1, 0, 48000, 0, 0)
    return _ogg([head, b"OpusTags" + bytes(8)], [b"\xf8\xff\xfe"] * 50 * SECONDS, 48000 * SECONDS)


def _vorbis():
    """It has true headers for the layout and the tags, but no player could decode it."""
    head = b"\x01vorbis" + struct.pack("<IBI3iBB", 0, 1, 8000, 0, 8000, 0, 0x88, 1)
    return _ogg([head, b"\x03vorbis" + bytes(8) + b"\x01", b"\x05vorbis"], [b"\0"], 8000 * SECONDS)


def _m4a():
    """It states its length, but has no track."""

    def atom(name, content):
        return (8 + len(content)).to_bytes(4) + name + content

    header = atom(b"mvhd", struct.pack(">5I", 0, 0, 0, 1000, 1000 * SECONDS) + bytes(80))
    return atom(b"ftyp", b"M4A \0\0\0\0M4A mp42") + atom(b"moov", header) + atom(b"mdat", b"")


_SILENCE = {".mp3": _mp3(), ".flac": _flac(), ".m4a": _m4a(), ".ogg": _vorbis(), ".opus": _opus()}
_SILENCE[".wav"] = _wav()
SUFFIXES = [*_SILENCE]
