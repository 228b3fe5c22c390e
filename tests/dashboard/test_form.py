import json
from base64 import b64encode

from trendbandits_app.forms import controls as ui
from trendbandits_app.forms.form import Form


def test_a_refused_value_applies_once_another_change_makes_it_fit():
    form = Form()
    ends = {"from": 1, "to": 20}

    def move(end, value):
        if not (moved := ends | {end: value})["from"] < moved["to"]:
            raise ValueError("last: should be above the first")
        ends[end] = value
        form.show(boxes())

    def boxes():
        return [ui.number(end, ends[end], lambda v, end=end: move(end, v)) for end in ends]

    form.show(boxes())
    form.act("number:from", 30)
    form.act("number:to", 25)
    assert json.loads(form.tree)[0]["error"] == "Should be above the first"
    form.act("number:to", 50)
    assert ends == {"from": 30, "to": 50}
    assert "error" not in form.tree


def test_a_file_arrives_in_pieces_and_only_within_its_limit():
    form = Form()
    files = []
    form.show([ui.upload("Log", files.append, ".csv", limit=10)])

    def send(*pieces):
        start = 0
        for number, piece in enumerate(pieces, start=1):
            part = {"piece" if number < len(pieces) else "content": b64encode(piece).decode()}
            form.receive({"key": "upload:Log", "value": {"start": start, "size": 0, **part}})
            start += len(piece)

    send(b"abcd", b"efgh", b"ij")
    send(b"k")
    send(b"abcd", b"efgh", b"ijkl", b"m")
    assert files == [b"abcdefghij", b"k"]
    assert "too large" in form.tree


def test_several_files_arrive_with_their_names_within_one_limit():
    form = Form()
    uploads = []
    form.show([ui.upload("Logs", uploads.append, ".csv", limit=10, several=True)])

    def send(files):
        whole = b"".join(files.values())
        listed = [{"name": name, "size": len(content)} for name, content in files.items()]
        first = {"start": 0, "piece": b64encode(whole[:4]).decode()}
        last = {"start": 4, "content": b64encode(whole[4:]).decode()}
        form.receive({"key": "upload:Logs", "value": first})
        form.receive({"key": "upload:Logs", "value": {**last, "files": listed, "size": len(whole)}})

    send({"may.csv": b"abcdef", "empty.csv": b"", "june.csv": b"ghij"})
    send({"may.csv": b"abcdef", "june.csv": b"ghijk"})
    assert uploads == [[("may.csv", b"abcdef"), ("empty.csv", b""), ("june.csv", b"ghij")]]
    assert "The files together are too large" in form.tree
