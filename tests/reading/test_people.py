"""The right people, or a stop whose advice gives them."""

import re
import shutil
import zipfile
from glob import glob
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import eigenfaces
from eigenfaces.errors import EigenfacesError, InputError
from support import made_up, record, refusal, run, write_set

IMAGES, PEOPLE = made_up()
CODES = ["s1", "s2", "s3"]
NAMES = ["alice", "bob", "carol"]
FULL_NAMES = ["Ann_Day", "Bo_Young", "Cy_Ray"]


def write(files):
    """Save a distinct image at each path, and return who is in each, by its first pixels."""
    for index, path in enumerate(files):
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(np.full((8, 8), index, np.uint8)).save(path, "PNG")
    return dict(enumerate(files.values()))


def laid_out(layout, people, conditions="-"):
    """`{p}` is the person, `{c}` a condition, `{g}` the person's group and `{n}`, `{i}` count."""
    rows = enumerate(product(people, conditions.split(), (1, 2)), 1)
    group = dict(zip(people, conditions.split() * 9, strict=False))
    return write(
        {"set/" + layout.format(p=p, c=c, g=group[p], n=n, i=i): p for i, (p, c, n) in rows}
    )


def read(data, **options):
    images, people = eigenfaces.read_faces(data, keep_duplicates=True, **options)
    return dict(zip(images[:, 0, 0].tolist(), people, strict=True))


def ways_to_give():
    yield "set"
    yield shutil.make_archive("archive", "zip", ".", "set")
    yield [str(path) for path in Path("set").rglob("*") if path.is_file()]
    for depth in (1, 2):
        if (found := glob("set" + "/*" * depth)) and all(Path(each).is_dir() for each in found):
            yield found


def offered(data):
    """What each pattern in the stop gives."""
    with pytest.raises(InputError) as stop:
        read(data)
    patterns = re.findall(r'`label_pattern` "(.+?)"', str(stop.value))
    return [read(data, label_pattern=pattern) for pattern in patterns]


CONDITIONS = [
    "day1 day2",
    "Session_1 Session_2 Session_3 Session_4",
    "2019 2020",
    "2021-03-04 2021-05-06",
    "camA camB",
    "front left right",
    "age_20 age_30",
    "with_mask no_mask",
]


@pytest.mark.parametrize("people", [CODES, NAMES])
@pytest.mark.parametrize("conditions", CONDITIONS)
@pytest.mark.parametrize(
    "layout",
    [
        "{p}/{c}/{n}.png",
        "{c}/{p}/{n}.png",
        "{c}/{p}_{n}.png",
        "{c}/{p}.png",
        "{p}/{c}.png",
        "{p}/{c}_{n}.png",
        "{p}/{c}/cam{n}/1.png",
        "{c}/cam{n}/{p}/1.png",
        "{c}/{p}/cam{n}/1.png",
        "{p}/images/{c}/{n}.png",
    ],
)
def test_conditions_are_not_people(layout, conditions, people):
    right = laid_out(layout, people, conditions)
    for data in ways_to_give():
        assert read(data) == right, data


@pytest.mark.parametrize("people", [CODES, NAMES, FULL_NAMES])
@pytest.mark.parametrize("layout", ["{g}/{p}/{n}.png", "{g}/{p}_{n}.png"])
@pytest.mark.parametrize("groups", ["male female", "Men Women", "M F", "20-29 30s"])
def test_groups_are_not_people(layout, groups, people):
    right = laid_out(layout, people, groups)
    for data in ways_to_give():
        assert read(data) == right, data


@pytest.mark.parametrize("people", [CODES, NAMES, FULL_NAMES, ["001", "002", "003"]])
@pytest.mark.parametrize("conditions", ["Sitzung1 Sitzung2", "rome oslo", "train_set test_set"])
@pytest.mark.parametrize(
    "layout",
    [
        "{p}/{c}/{n}.png",
        "{c}/{p}/{n}.png",
        "{c}/{p}_{n}.png",
        "{c}/images/{p}/{n}.png",
        "{n}_{p}.png",
        "{i}_{p}.png",
    ],
)
def test_other_words_give_the_right_people_or_a_pattern_that_does(layout, conditions, people):
    if layout.startswith("{n}") and people[0] == "001":
        layout = "{p}_{n}.png"  # Of two numbers that both recur, the first is the person.
    right = laid_out(layout, people, conditions)
    for data in ways_to_give():
        try:
            assert read(data) == right, data
        except InputError as stop:
            if "parts of a set" in str(stop):
                assert read(glob("set/*")) == right
            else:
                assert right in offered(data), (data, stop)


@pytest.mark.parametrize(
    "layout",
    ["{c}_{p}_{n}.png", "{p}_{c}_{n}.png", "{p}-{c}.png", "{p}_{c}/{n}.png", "{c} {p}/{n}.png"],
)
@pytest.mark.parametrize("people", [CODES, NAMES])
@pytest.mark.parametrize("conditions", ["day1 day2", "front left"])
def test_a_condition_in_a_name_is_no_part_of_the_person(layout, people, conditions):
    right = laid_out(layout, people, conditions)
    try:
        assert read("set") == right
    except InputError:
        assert right in offered("set")


def test_levels_that_cross_stop_and_show_both_readings():
    laid_out("{c}/{p}/{n}.png", NAMES, "rome oslo")
    readings = [set(each.values()) for each in offered("set")]
    assert readings == [{"oslo", "rome"}, set(NAMES)]
    assert re.search("oslo, rome.*--label-pattern.*alice, bob, carol", refusal("train", "set"))


@pytest.mark.parametrize("layout", ["{p}/{c}/{n}.png", "{p}/{c}.png", "{p}/{c}_{n}.png"])
@pytest.mark.parametrize("conditions", ["day1 day2", "front left", "train test"])
def test_one_persons_folder(layout, conditions):
    laid_out(layout, ["s1", "alice"], conditions)
    assert set(read("set/s1").values()) == {"s1"}
    assert "--name" in refusal("train", "set/alice")
    assert set(read("set/alice", labels="alice").values()) == {"alice"}


def test_sexes_over_nameless_files_stop():
    laid_out("{g}/{i}.png", NAMES, "male female")
    for data in ways_to_give():
        with pytest.raises(InputError, match="label_pattern"):
            read(data)


@pytest.mark.parametrize(
    "albums",
    [
        ["IMG_2041.jpg IMG_2042.jpg"] * 3,
        ["beach.jpg rome.jpg me.jpg"] * 3,
        ["p1.jpg p2.jpg p3.jpg p4.jpg"] * 3,
        ["holiday_1.jpg holiday_2.jpg rome_1.jpg"] * 3,
        ["01_rome.jpg 02_oslo.jpg", "1.jpg 2.jpg", "DSC_1.jpg kiev.jpg"],
        ["1.jpg 2.jpg rome_1.jpg", "1.jpg 2.jpg", "2.jpg 3.jpg"],
        ["rome_1.jpg oslo_1.jpg", "a.jpg b.jpg", "IMG_1.jpg"],
        ["Rome/1.jpg Oslo/1.jpg", "1.jpg Kiev/1.jpg", "2019/1.jpg 2020/1.jpg"],
        ["{0}_1.jpg {0}_rome_1.jpg", "{0}_1.jpg {0}_oslo_1.jpg", "me.jpg"],
    ],
)
@pytest.mark.parametrize(
    "family", [["Mum", "Dad", "Zoë"], ["April", "Dev", "Cam"], ["boy1", "girl1", "new p3"]]
)
def test_families_raise_no_question(albums, family):
    rows = zip(family, albums, strict=True)
    files = [(who, file.format(who.lower())) for who, album in rows for file in album.split()]
    right = write({f"set/{who}/{file}": who for who, file in files})
    assert read("set") == right
    assert read(glob("set/*")) == right


def test_vggface2_numbers_its_photos_and_not_its_people():
    right = laid_out("{p}/000{c}_0{n}.jpg", ["n000001", "n000002"], "1 2 3 4")
    for data in ways_to_give():
        assert read(data) == right


def test_albums_that_differ_from_person_to_person():
    right = laid_out("{p}/{i}th/1.png", CODES)
    for data in ways_to_give():
        assert read(data) == right


def test_sets_and_people_can_be_given_together():
    files = {f"att/{p}/{n}.png": p for p in CODES for n in (1, 2)}
    files |= {f"yale/subject0{p}.{c}": f"subject0{p}" for p in (1, 2) for c in ("sad", "wink")}
    files |= {f"friends/{p}/1.png": p for p in NAMES} | {"Zoë/IMG_1.png": "Zoë"}
    assert write(files) == read(["att", "yale", "friends", "Zoë"])


def test_a_set_beside_two_people_is_not_a_third():
    two = {"ann/1.png": "ann", "bo/1.png": "bo"}
    right = write({f"yaleb/yaleB0{p}/1.png": f"yaleB0{p}" for p in range(5)} | two)
    assert read(["yaleb", "ann", "bo"]) == right
    right = write({f"att/{p}/1.png": p for p in [*NAMES, "dave", "eve"]} | two)
    assert right in offered(["att", "ann", "bo"])


@pytest.mark.parametrize("layout", ["{c}/{p}/{n}.png", "{c}/{p}_{n}.png"])
def test_splits_given_by_their_own_paths_are_joined(layout):
    right = laid_out(layout, NAMES, "train val")
    assert "each by its own path" in refusal("train", "set")
    assert read(glob("set/*")) == right


def test_few_folders_that_each_hold_many_may_be_groups():
    right = laid_out("{g}/{p}/{n}.png", [f"{a}{b}x" for a in "abc" for b in "defg"], "asia europe")
    assert right in offered("set")


def test_two_sets_of_the_same_many_people_are_joined():
    right = laid_out(
        "{c}/{p}/{n}.png", [name * n for name in "xyzw" for n in (2, 3, 4)], "rome oslo"
    )
    assert read(glob("set/*")) == right


@pytest.mark.parametrize("data", ["set", "set.csv", "set.zip"])
def test_case_twins_stop(data):
    right = write({"set/s1_1.png": "s1", "set/S1_2.png": "S1"})
    Path("set.csv").write_text("set/s1_1.png,s1\nset/S1_2.png,S1\n")
    with zipfile.ZipFile("set.zip", "w") as archive:
        archive.write("set/s1_1.png", "s1/1.png")
        archive.write("set/S1_2.png", "S1/2.png")
    assert "differ only in case" in refusal("train", data)
    assert read(data, label_pattern="([sS]1)") == right


def write_list(faces, heading, line):
    cells = [
        {
            "path": f.as_posix(),
            "file": f.name,
            "p": f.parent.name,
            "k": i // 4,
            "i": i,
            "g": i // 12,
        }
        for i, f in enumerate(faces)
    ]
    Path("set.csv").write_text("\n".join([heading, *(line.format(**each) for each in cells)]))


@pytest.mark.parametrize(
    ("heading", "line"),
    [
        ("id,path,student", "{i},{path},{p}"),
        (",path,student", "{i},{path},{p}"),
        ("path,file_name,employee", "{path},{file},{p}"),
        ("name,path,employee", "{file},{path},{p}"),
        ("path,session_id,worker,age", "{path},{g},{p},3{k}"),
        ("path,student,Remarks", "{path},{p},checked"),
        ("path,label,worker", "{path},day{g},{p}"),
        ("path,class,name", "{path},{g},{p}"),
        ("path,label,name", "{path},{p},n{k}"),
        ("path,subject_id,camera", "{path},{p},{g}"),
        ("path,first_name,Person", "{path},n{g},{p}"),
    ],
)
def test_the_column_of_people(faces, heading, line):
    write_list(faces, heading, line)
    assert eigenfaces.read_faces("set.csv")[1] == PEOPLE


@pytest.mark.parametrize(
    "heading",
    ["student_id,class", "family_name,first_name", "surname,name", "subject,label", "staff,dept"],
)
def test_two_columns_of_people_stop_only_what_needs_people(faces, heading):
    write_list(faces, f"path,{heading}", "{path},{p},n{g}")
    message = refusal("train", "set.csv")
    assert all(part in message for part in [*heading.split(","), "p1, p2", "n0, n1", "person"])
    assert eigenfaces.read_faces("set.csv", label_pattern=r"(p\d)/")[1] == PEOPLE
    assert [each.person for each in eigenfaces.train("faces").recognize("set.csv")] == PEOPLE
    write_list(faces, f"path,person,{heading.split(',')[1]}", "{path},{p},n{g}")
    assert eigenfaces.read_faces("set.csv")[1] == PEOPLE


@pytest.mark.parametrize("heading", ["date", "Split", "session_id"])
def test_a_lone_column_about_the_images_names_nobody(faces, heading):
    write_list(faces, f"path,{heading}", "{path},{g}")
    assert f"names the people: {heading} (0, 1)" in refusal("train", "set.csv")
    write_list(faces, "class,path", "{p},{path}")
    assert eigenfaces.read_faces("set.csv")[1] == PEOPLE


@pytest.mark.parametrize("info", ["", ";", ";name=Jo, age={k}", ";shot {i}"])
def test_opencvs_third_column_is_information(faces, info):
    write_list(faces, "", "{path};00{k}" + info)
    assert eigenfaces.read_faces("set.csv")[1] == [f"00{i // 4}" for i in range(24)]


def test_a_counter_before_a_name_is_not_opencvs_label(faces):
    write_list(faces, "", "{path};{i};{p}")
    assert "heading row" in refusal("train", "set.csv")


@pytest.mark.parametrize("missing", ["NA", "nan", "None", "null", "<NA>"])
def test_missing_values_are_not_people(faces, missing):
    Path("set.csv").write_text(f"{faces[0]},Nan\n{faces[1]},{missing}\n")
    assert re.search(r"No person is named for \S+2.png:", refusal("train", "set.csv"))


def test_a_person_called_na_is_known_by_her_files():
    right = write({"NA.HA1.png": "NA", "KL.HA1.png": "KL"})
    Path("set.csv").write_text("NA.HA1.png,NA\nKL.HA1.png,KL\n")
    assert read("set.csv") == right


def test_labels_follow_the_lists_own_order(faces):
    Path("set.txt").write_text("\n".join(map(str, faces[::-1])))
    images, people = eigenfaces.read_faces("set.txt", PEOPLE[::-1])
    np.testing.assert_array_equal(images, IMAGES)
    assert people == PEOPLE


@pytest.mark.parametrize("start", ["F:/job/", "C:\\Users\\x\\", "/home/x/old/", "../gone/"])
def test_a_list_from_another_machine(faces, start):
    write_list(faces, "", start + "{path};{p}")
    assert "beside the list" in run("train", "set.csv").stderr
    assert record("info")["images_per_person"] == dict.fromkeys(PEOPLE, 4)
    shutil.rmtree("faces")
    assert "none of its images exists" in refusal("train", "set.csv", "-m", "other.model")


@pytest.mark.parametrize("labels", [5, object(), np.zeros((12, 2)), np.array(1), {"a": 1}, {"a"}])
def test_labels_of_another_type_are_refused(labels):
    with pytest.raises(EigenfacesError, match="`labels` is one name"):
        eigenfaces.read_faces(IMAGES, labels)


@pytest.mark.parametrize("kind", ["dict", "DataFrame"])
def test_a_table_is_read_as_a_list_is(faces, kind):
    table = dict if kind == "dict" else pytest.importorskip("pandas").DataFrame
    columns = {"id": range(24), "file": faces[::-1], "student": PEOPLE[::-1]}
    images, people = eigenfaces.read_faces(table(columns))
    np.testing.assert_array_equal(images, IMAGES)
    assert people == PEOPLE
    numbers = {"path": faces[:3], "person": ["007", 8.0, 9]}
    assert eigenfaces.read_faces(table(numbers))[1] == ["007", "8", "9"]
    with pytest.raises(InputError, match=r"student .* or class"):
        eigenfaces.train(table(columns | {"class": ["a", "b"] * 12}))
    with pytest.raises(InputError, match=r"No person is named for \S+2.png"):
        eigenfaces.train(table({"path": faces[:2], "person": [1, np.nan]}))
    with pytest.raises(InputError, match="none does"):
        eigenfaces.train(table({"ann": faces[:4], "bo": faces[4:8]}))
    with pytest.raises(EigenfacesError, match="the column itself"):
        eigenfaces.train(table(columns), "student")


@pytest.mark.parametrize("dtype", [object, "string", "category", "Int64", float])
def test_a_series_of_labels_is_taken_by_position(faces, dtype):
    pandas = pytest.importorskip("pandas")
    labels = pandas.Series([7, 7, 8, None], index=[3, 1, 2, 0], dtype=object).astype(dtype)
    assert eigenfaces.read_faces(faces[:3], labels.iloc[:3])[1] == ["7", "7", "8"]
    with pytest.raises(InputError, match=r"No person is named for \S+4.png"):
        eigenfaces.read_faces(faces[:4], labels)


def test_a_case_twin_of_someone_in_the_model_stops(trained):
    write_set("new", made_up(1, seed=1)[0], ["P1"] * 4)
    assert "P1 and p1 differ only in case" in refusal("enroll", "new")
    assert record("enroll", "new", "--name", "p1")["images_per_person"]["p1"] == 8


@pytest.mark.parametrize("people", [NAMES, ["Ann_Lee", "Ann_Wu", "Bo_Li"]])
@pytest.mark.parametrize(
    "shots",
    [
        "{}_1_1,{}_1_2,{}_2_1",
        "{}.1.1,{}.2.1",
        "{}_1,{}_2,{}_1_flip",
        "{}_1,{}_2,{}_2 - Kopie",
        "{},{}_glasses",
        "{}_front,{}_left",
        "{}1a,{}1b,{}2a",
        "{}_front_1,{}_left_1",
        "{}.AN1.39,{}.AN2.40,{}.HA1.29",
        "{}_IMG_1,{}_DSC_2",
    ],
)
def test_what_follows_a_name_makes_no_further_person(people, shots):
    right = write({f"set/{shot.format(p)}.png": p for p in people for shot in shots.split(",")})
    try:
        assert read("set") == right
    except InputError:
        assert right in offered("set")


@pytest.mark.parametrize("people", [CODES, ["7", "8", "9"]])
def test_a_letter_after_a_number_may_count_the_images(people):
    right = write({f"set/{p}{shot}.png": p for p in people for shot in "ab"})
    assert right in offered("set")


@pytest.mark.parametrize("people", [CODES, NAMES, FULL_NAMES, ["m-001", "m-002", "w-001", "w-002"]])
@pytest.mark.parametrize("shots", ["{}_2024-01-05,{}_2024-02-07 10.15.33", "{}_1,Copy of {}_2"])
def test_dates_and_copies_are_no_part_of_a_name(people, shots):
    right = write({f"set/{shot.format(p)}.png": p for p in people for shot in shots.split(",")})
    assert read("set") == right


@pytest.mark.parametrize("line", ["{path} 00{k}", "{path}   00{k}", '{path},="00{k}"'])
def test_spaces_and_excels_text_formula_in_a_list(faces, line):
    write_list(faces, "", line)
    assert eigenfaces.read_faces("set.csv")[1] == [f"00{i // 4}" for i in range(24)]


@pytest.mark.parametrize("rounded", ["2.02401E+11", "2,02401E+15"])
def test_numbers_that_a_spreadsheet_rounded_are_not_one_person(faces, rounded):
    write_list(faces, "path;person", "{path};" + rounded)
    assert f"rounded a name to {rounded}" in refusal("train", "set.csv")


@pytest.mark.parametrize(
    "people", ["Jan_Lee Jan_Ray Jan_van_Dam", "Ann Ann_B Bo_C Bo_D", "ee_S1 ee_S2 cs_S1 cs_S2"]
)
def test_a_roster_keeps_whole_names(people):
    shot = "" if "van" in people else "_1"
    assert write({f"set/{p}{shot}.png": p for p in people.split()}) == read("set")


def test_people_after_a_date_are_not_taken_for_the_word_before_it():
    laid_out("lab_2024-01-0{n}_{p}.png", NAMES)
    assert "--label-pattern" in refusal("train", "set")
