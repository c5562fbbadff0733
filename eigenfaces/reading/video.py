"""The frames of a video, upright and grey, from a local file or a pipe."""

import io
import math
import os
import re
import stat
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from importlib.util import find_spec
from typing import IO, Any, NamedTuple

import numpy as np

from eigenfaces.core.arrays import Pixels
from eigenfaces.core.limits import MAX_FILE_BYTES, MAX_FRAME_PIXELS
from eigenfaces.core.progress import log
from eigenfaces.errors import InputError
from eigenfaces.reading.entries import Clip, looks_like_video

EVERY = 0.25  # seconds between the frames that are looked at

# Only formats that hold their own pictures, and no protocol: a playlist can open nothing.
_GUARDS = {
    "format_whitelist": "mov,matroska,avi,mpegts,mpeg,mpegvideo,flv,ogg,asf,nut,ivf,h264,hevc,"
    "yuv4mpegpipe,mjpeg,jpeg_pipe,png_pipe",
    "protocol_whitelist": "none",
}
# FFmpeg would wait for five seconds, or a megabyte, before the first frame.
_LIVE = {"analyzeduration": "200000", "formatprobesize": "8192"}
_HEAD_BYTES = 1024
# One JPEG or PNG straight after another, as a webcam sends them.
_SEAM = re.compile(rb"\xff\xd9\xff\xd8\xff|IEND.{4}\x89PNG", re.DOTALL)


class Frame(NamedTuple):
    number: int  # from 0, counting every frame
    time: float  # seconds from the first
    content: Pixels | InputError


class _Pipe(io.RawIOBase):
    """A pipe with its `head` put back. It gives what has arrived, and waits for no more."""

    def __init__(self, head: bytes, rest: Any) -> None:
        self._head, self._read = io.BytesIO(head), getattr(rest, "read1", rest.read)

    def readable(self) -> bool:
        return True

    def read(self, size: int = -1) -> bytes:
        return self._head.read(size) or self._read(size)


def image_or_clip(file: IO[bytes]) -> bytes | Clip:
    """What an open file holds. It may be an endless stream, so no more is read than tells."""
    data, pipe = bytearray(file.read(_HEAD_BYTES)), _Pipe(b"", file)
    seekable = getattr(file, "seekable", bool)()
    with suppress(AttributeError, OSError):  # On Windows a pipe claims that it can seek.
        seekable = seekable and stat.S_ISREG(os.fstat(file.fileno()).st_mode)
    moving = looks_like_video(bytes(data))
    while not (moving or seekable) and (more := pipe.read(1 << 16)):
        data += more
        if len(data) > MAX_FILE_BYTES:
            raise InputError(f"the image is over the limit of {MAX_FILE_BYTES >> 30} GiB")
        # A phone's JPEG has further views too, and declares them.
        moving = bool(_SEAM.search(data, len(data) - len(more) - 12)) and b"MPF\0" not in data
    if not moving:
        return bytes(data) + file.read()
    if seekable:
        file.seek(0)
        return Clip(file)
    pipe = _Pipe(bytes(data), file)
    if data[4:8] != b"ftyp" or b"moov" in data:
        return Clip(pipe)
    import shutil
    import tempfile

    # This MP4 has its index at the end, so it cannot be read as it comes.
    shutil.copyfileobj(pipe, copy := tempfile.TemporaryFile())  # noqa: SIM115 - `frames` closes it
    copy.seek(0)
    return Clip(copy, temporary=True)


def frames(clip: Clip, every: float = EVERY) -> Iterator[Frame]:
    """A frame for each `every` seconds. If the clip fails, a last one says why."""
    number, time, slot = 0, 0.0, -1
    try:
        for number, (time, frame, aspect) in enumerate(_decoded(clip)):
            if not every or slot < (slot := math.floor((time + 1e-3) / every)):
                grey = frame.to_ndarray(format="gray", width=round(frame.width * aspect))
                upright = np.rot90(grey, round(frame.rotation / 90))
                yield Frame(number, round(time, 3), np.ascontiguousarray(upright))
    except InputError as error:
        yield Frame(number, round(time, 3), error)


def _decoded(clip: Clip) -> Iterator[tuple[float, Any, float]]:
    """Each frame with its time, and the width of its pixels over their height."""
    if find_spec("av") is None:
        raise InputError('a video needs PyAV. Install the video extra: pip install ".[video]"')
    import av

    with ExitStack() as stack:
        try:
            file = open(clip.file, "rb") if isinstance(clip.file, str) else clip.file  # noqa: SIM115
            if clip.temporary or file is not clip.file:
                stack.enter_context(file)
            options = _GUARDS | (_LIVE if clip.is_live else {})
            opened = av.open(file, "r", container_options=options, metadata_errors="replace")
            yield from _timed(stack.enter_context(opened))
        except av.FFmpegError as error:
            raise InputError(
                "the video is damaged, or is a playlist or another kind that is not read "
                f"({error.strerror}). Copy it again, or save it as MP4"
            ) from error
        except OSError as error:
            raise InputError(f"{error.strerror}. Check the path and its permissions") from error


def _timed(container: Any) -> Iterator[tuple[float, Any, float]]:
    import av

    stream = container.streams.best("video")
    if stream is None or stream.codec_context is None:
        raise InputError("the file has no pictures that can be decoded. Save it as MP4 video")
    if stream.width * stream.height > MAX_FRAME_PIXELS:
        raise InputError(
            f"its frames are over the limit of {MAX_FRAME_PIXELS // 10**6} megapixels. "
            "Scale it down"
        )
    stream.codec_context.options = {"max_pixels": str(MAX_FRAME_PIXELS)}  # The size may change.
    aspect = float(np.clip(float(stream.sample_aspect_ratio or 1), 0.25, 4))
    if container.format.name.endswith(("_pipe", "mjpeg")):
        log.info("Bare frames count as a video of 25 a second. `every=0` looks at them all.")
    step = 1 / float(stream.guessed_rate or 25)
    time, clock, reached, damaged = -step, None, 0.0, False
    for packet in container.demux():
        reached = max(
            reached, float(((packet.pts or 0) + (packet.duration or 0)) * packet.time_base)
        )
        try:
            decoded = packet.decode() if packet.stream is stream else []
        except av.InvalidDataError:  # The next key frame mends the picture.
            decoded, damaged = [], True
        damaged |= packet.is_corrupt
        for frame in decoded:
            # A stream's clock may be missing, or start again.
            passed = 0 if None in (clock, frame.time) else frame.time - clock
            time, clock = time + (passed if passed > 0 else step), frame.time
            damaged |= frame.is_corrupt
            yield time, frame, aspect
    promised = (container.duration or 0) / av.time_base
    if damaged or time < 0 or reached < 0.9 * promised - 0.25:
        raise InputError("the video is damaged or cut short, so frames are missing. Copy it again")
