"""Videos, standard input, and photos with more than one face."""

import io
import json
import socket
import subprocess
import sys
from pathlib import Path

import av
import numpy as np
import pytest
from PIL import Image

import eigenfaces
from eigenfaces.errors import InputError
from eigenfaces.model import tracking
from eigenfaces.model.recognition import Candidate, Recognition
from eigenfaces.reading import video
from eigenfaces.reading.entries import Clip
from eigenfaces.verdicts.verdict import Verdict
from support import COMMAND, records, refusal, run


@pytest.fixture(scope="module")
def shot(orl):
    def shot(*faces, shift=0):
        """A photo of each (person, image), side by side."""
        photo = Image.new("L", (320, 240), 60)
        for place, (person, image) in enumerate(faces):
            photo.paste(Image.open(orl / f"s{person}/{image}.pgm"), (40 + 140 * place + shift, 60))
        return np.asarray(photo)

    return shot


@pytest.fixture(scope="module")
def known(shot):
    faces = [(person, image) for person in range(1, 8) for image in range(1, 5)]
    names = [f"s{person}" for person, _ in faces]
    return eigenfaces.train([shot(face) for face in faces], names, preset="accurate", detect=True)


@pytest.fixture
def model(known):
    known.save("eigenfaces.model")
    return eigenfaces.load("eigenfaces.model")


def write(path, pictures, codec="mpeg4", rotation=0, **options):
    """Ten frames a second."""
    with av.open(path, "w", **options) as clip:
        stream = clip.add_stream(codec, 10)
        stream.height, stream.width = pictures[0].shape
        stream.bit_rate, stream.pix_fmt = 2_000_000, "yuvj420p" if codec == "mjpeg" else "yuv420p"
        if rotation:
            stream.set_display_rotation(rotation)
        for picture in pictures:
            clip.mux(stream.encode(av.VideoFrame.from_ndarray(picture.copy(), "gray")))
        clip.mux(stream.encode())
    return path


def walk(shot, *faces, frames=15):
    return [shot(*faces, shift=step) for step in range(frames)]


def test_a_clip_gives_rows_with_frame_and_time(model, shot):
    write("clip.mp4", [shot()] * 5 + walk(shot, (1, 3), (2, 3)))
    rows = records("recognize", "clip.mp4", "--every", 0.5)
    assert [(row["frame"], row["time"], row["verdict"]) for row in rows] == [
        (0, 0, "no-face"),
        *((frame, frame / 10, "match") for frame in (5, 5, 10, 10, 15, 15)),
    ]
    assert len({(row["track"], row["person"]) for row in rows[1:]}) == 2
    assert len({answer.frame for answer in model.recognize("clip.mp4", every=0)}) == 20
    heading, *lines = run("recognize", "clip.mp4").stdout.splitlines()
    assert heading.split()[:2] == ["probe", "time"]
    assert [line.split()[1] for line in lines] == ["0.50-1.80"] * 2


@pytest.mark.parametrize("every", ["-1", "nan", "inf"])
def test_every_is_a_length_of_time(model, every):
    assert "--every" in refusal("recognize", "clip.mp4", "--every", every, status=2)


def test_a_match_is_not_passed_on_to_the_next_in_that_place(model, shot):
    write("clip.mp4", walk(shot, (1, 3)) + walk(shot, (30, 1)) + walk(shot, (2, 3)))
    answers = model.recognize("clip.mp4", every=0)
    matched = [each.person if each.verdict == "match" else None for each in answers]
    assert matched == ["s1"] * 15 + [None] * 15 + ["s2"] * 15
    assert [each.track for each in answers] == [1] * 15 + [2] * 15 + [3] * 15


@pytest.mark.parametrize("steadiness", [0, 0.5, 0.9])
def test_a_stranger_in_view_is_matched_no_more_often_than_in_a_photo(steadiness):
    from scipy.stats import norm

    generator, rate, trials, matched = np.random.default_rng(0), 0.2, 150, 0
    for look in norm.ppf((np.arange(trials) + 0.5) / trials):
        noise = generator.standard_normal(100)
        frames = []
        for at, chance in enumerate(
            norm.cdf(steadiness**0.5 * look + (1 - steadiness) ** 0.5 * noise)
        ):
            verdict = Verdict.MATCH if chance <= rate else Verdict.UNCERTAIN
            answer = Recognition("", verdict, (Candidate("s1", 1, ""),), stranger_chance=chance)
            frames.append((at / 4, [(answer, np.ones(1))]))
        matched += any(each.verdict == "match" for [each] in tracking.followed(frames, rate))
    assert matched <= rate * trials


@pytest.mark.parametrize("rotation", [0, 90, 180, 270])
def test_frames_are_upright_and_keep_their_greys(shot, rotation):
    picture = shot((1, 1))
    write("clip.mp4", [np.rot90(picture, -rotation // 90)] * 2, rotation=rotation)
    [frame] = video.frames(Clip("clip.mp4"))
    assert abs(frame.content - picture.astype(float)).mean() < 2


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.avi", "a.mov"])
@pytest.mark.parametrize("kept", [0, 0.01, 0.5])
def test_a_damaged_clip_is_an_error_row(model, shot, name, kept):
    whole = Path(write(name, walk(shot, (1, 3), frames=30), options={"movflags": "faststart"}))
    whole.write_bytes(whole.read_bytes()[: int(kept * whole.stat().st_size)])
    write("good.mp4", walk(shot, (2, 3), frames=2))
    *_, error, good = records("recognize", name, "good.mp4", status=1)
    assert (error["probe"], error["verdict"], good["person"]) == (name, "error", "s2")
    assert name in refusal("enroll", name, "--name", "s1")


def test_a_missing_extra_is_named(model, shot, monkeypatch):
    write("clip.mp4", [shot()])
    monkeypatch.setitem(sys.modules, "av", None)
    assert "[video]" in model.recognize("clip.mp4")[0].error


def test_frames_past_the_limit_are_refused(model):
    Path("vast.y4m").write_bytes(b"YUV4MPEG2 W9000 H9000 F10:1 C420\nFRAME\n")
    assert "limit of 36 megapixels" in model.recognize("vast.y4m")[0].error


@pytest.mark.parametrize("name", ["list.m3u8", "list.mp4"])
def test_a_playlist_opens_nothing(model, shot, name):
    write("part.ts", walk(shot, (1, 3)))
    with socket.create_server(("127.0.0.1", 0)) as server:
        hls = "#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\n{}\n#EXT-X-ENDLIST\n"
        address = f"http://127.0.0.1:{server.getsockname()[1]}/part.ts"
        for text in (
            hls.format(address),
            hls.format("part.ts"),
            "ffconcat version 1.0\nfile part.ts",
        ):
            Path(name).write_text(text)
            assert [answer.verdict for answer in model.recognize(name)] == ["error"]
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


def test_a_video_in_a_folder_is_named(model, shot):
    Path("album").mkdir()
    write("album/clip.mp4", [shot()])
    assert "clip.mp4" in run("recognize", "album", status=1).stderr
    Image.fromarray(shot((1, 3))).save("album/photo.png")
    assert "Warning: Passed over album" in run("recognize", "album").stderr


def test_bytes_and_open_files_may_be_videos(model, shot):
    data = Path(write("clip.mkv", walk(shot, (1, 3), frames=2))).read_bytes()
    assert [each.frame for each in model.recognize([data, io.BytesIO(data)], every=0)] == [0, 1] * 2


def started(*arguments):
    command = [*COMMAND, "recognize", *arguments, "--format", "json"]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)


@pytest.mark.parametrize("name", ["a.png", "a.jpg", "a.mp4"])
def test_a_file_may_be_piped_in(model, shot, name):
    if name == "a.mp4":
        write(name, walk(shot, (1, 3), frames=2))
    else:
        Image.fromarray(shot((1, 3))).save(name)
    row = json.loads(started("-").communicate(Path(name).read_bytes())[0])
    assert row == records("recognize", name)[0] | {"probe": "-"}


@pytest.mark.parametrize(("name", "codec"), [("a.ts", "mpeg2video"), ("a.mjpeg", "mjpeg")])
def test_a_stream_is_answered_before_it_ends(model, shot, name, codec):
    with started("-") as child:
        child.stdin.write(Path(write(name, walk(shot, (1, 3), frames=50), codec)).read_bytes())
        child.stdin.flush()
        row = json.loads(child.stdout.readline())
        child.communicate()
    assert (row["frame"], row["person"], child.returncode) == (0, "s1", 0)


def test_each_path_is_answered_as_it_arrives(model, shot):
    Image.fromarray(shot((1, 3))).save("é 1.png")
    with started("--paths-from", "-") as child:
        for line, verdict in ("\ufeffé 1.png\r\n", "match"), ("\nnone.png\n", "error"):
            child.stdin.write(line.encode())
            child.stdin.flush()
            assert json.loads(child.stdout.readline())["verdict"] == verdict
    assert child.returncode == 1


def test_many_photos_get_the_same_answers_from_spawned_processes(model, shot):
    Path("album").mkdir()
    for at in range(64):
        Image.fromarray(shot((1 + at // 4, 1 + at % 4))).save(f"album/{at}.png")
    Path("album/7.png").write_bytes(b"")
    program = (
        "import multiprocessing; multiprocessing.set_start_method('spawn');"
        "from eigenfaces.__main__ import run; run()"
    )
    command = [sys.executable, "-c", program, "recognize", "album"]
    child = subprocess.run(command, capture_output=True, encoding="utf-8", check=False)
    assert child.stdout == run("recognize", "album", status=1).stdout


def nearest(model, shot, person):
    return model.recognize(shot((person, 9)))[0].person


def test_a_clip_enrols_a_few_frames_of_its_person(model, shot):
    own = [picture for image in range(1, 9) for picture in walk(shot, (21, image), frames=5)]
    write("clip.mp4", own + walk(shot, (30, 1), frames=5))
    assert 2 <= model.enroll("clip.mp4", "new") <= 5
    assert all(int(source[9:-1]) < 40 for source in model.model.gallery.faces.sources[28:])
    assert nearest(model, shot, 21) == "new"


def test_a_clip_of_two_people_needs_a_photo_of_one(model, shot):
    write("clip.mp4", walk(shot, (30, 1), (21, 1)))
    with pytest.raises(InputError, match="several people"):
        model.enroll("clip.mp4", "new")
    assert model.enroll(["clip.mp4", shot((21, 2))], "new") >= 2
    assert model.recognize(shot((30, 1)))[0].verdict != "match"


@pytest.mark.parametrize("order", [1, -1])
def test_of_two_faces_the_one_that_agrees_is_taken(model, shot, order):
    both = shot(*[(1, 6), (30, 1)][::order])
    assert model.enroll(both, "s1") == 1
    trained = eigenfaces.train([both, *(shot((1, at)) for at in range(1, 5))], "s1", detect=True)
    wanted = model.faces_of(shot((1, 6)))[0].astype(float)
    for face in (
        model.model.gallery.faces.pixels.whole()[-1],
        trained.model.gallery.faces.pixels.whole()[0],
    ):
        assert abs(face - wanted).mean() < 8


def test_a_photo_of_two_others_is_skipped_and_named(model, shot, orl):
    Image.fromarray(shot((30, 1), (21, 1))).save("two.png")
    Image.fromarray(shot((1, 6))).save("one.png")
    result = run("enroll", "two.png", "one.png", "--name", "s1")
    assert "Skipped two.png" in result.stderr
    assert "Enrolled 1 image" in result.stdout
    crops = eigenfaces.train([orl / "s1", orl / "s2"])
    for call in (
        model.encode,
        lambda two: crops.enroll(two, "s9"),
        lambda two: eigenfaces.verify(two, two),
    ):
        with pytest.raises(InputError, match=r"two\.png: it shows several faces"):
            call("two.png")


def test_the_subject_of_a_news_photo_is_taken_with_no_other_photo(public_sets):
    photos = sorted((public_sets / "lfw-photos").glob("*/*"))[::2]
    names = list(map(str, range(len(photos))))
    trained = eigenfaces.train(photos, names, detect=True, keep_duplicates=True)
    assert trained.info().images >= 0.99 * len(photos)


def test_a_central_stranger_is_not_enrolled_against_the_evidence(public_sets):
    people = [sorted(each.iterdir()) for each in sorted((public_sets / "lfw-photos").iterdir())]
    for own, stranger in zip(people[:30], people[20:], strict=False):
        model = eigenfaces.train(own[:4], "own", "accurate", detect=True)
        photo = Image.new("L", (360, 250), 90)
        photo.paste(Image.open(stranger[0]), (55, 0))
        photo.paste(Image.open(own[6]).crop((60, 40, 190, 210)).resize((104, 136)), (256, 50))
        model.enroll([photo, own[5]], "own")
        assert model.recognize(stranger[0])[0].verdict != "match"


@pytest.mark.parametrize("stranger", [21, 24, 30, 33, 36])
@pytest.mark.parametrize("fade", [5, 20])
def test_a_match_is_not_passed_on_through_a_dissolve(model, shot, stranger, fade):
    before, after = shot((1, 3)), shot((stranger, 1))
    blends = np.linspace(before, after, fade).astype(np.uint8)
    write("clip.mp4", [before] * 150 + [*blends] + [after] * 30)
    answers = model.recognize("clip.mp4")
    assert {each.person for each in answers if each.frame < 150} == {"s1"}
    assert all(each.verdict != "match" for each in answers if each.frame >= 150 + fade)


def test_paths_may_be_quoted_and_must_be_plain_text(model, shot):
    Image.fromarray(shot((1, 3))).save("a b.png")
    Path("quoted.txt").write_text('"a b.png"\n')
    assert records("recognize", "--paths-from", "quoted.txt")[0]["person"] == "s1"
    Path("wide.txt").write_text("a b.png\n", "utf-16")
    assert "UTF-8" in refusal("recognize", "--paths-from", "wide.txt")


def behind(orl, person, image):
    """A photo of the person at half the size of a stranger, who is in the middle."""
    photo = Image.new("L", (440, 300), 60)
    photo.paste(Image.open(orl / f"s30/{image}.pgm").resize((184, 224)), (128, 30))
    photo.paste(Image.open(orl / f"s{person}/{image}.pgm"), (10, 40))
    return np.asarray(photo)


def test_a_small_face_that_agrees_is_taken_before_a_large_one(model, shot, orl):
    photos = [behind(orl, 2, image) for image in (5, 6)]
    assert model.enroll(photos, "s2") == 2
    trained = eigenfaces.train([*photos, *(shot((2, at)) for at in range(1, 5))], "s2", detect=True)
    assert trained.info().images == 6
    for recognizer in (model, trained):
        assert recognizer.recognize(shot((30, 5)))[0].verdict == "unknown"


def test_a_lone_face_at_the_side_is_skipped_if_it_is_unlike_the_person(model, shot, caplog):
    Image.fromarray(shot((30, 1))).save("friend.png")
    assert model.enroll(["friend.png", shot((2, 6))], "s2") == 1
    assert "Skipped friend.png: its face is unlike" in caplog.text
