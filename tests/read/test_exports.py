"""Look-alikes of what survey tools export."""

import json

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from surveys import LABELS, advice, as_text, refusal, same, survey

from raschreport.responses import prepare

CLEAN = survey()
N = len(CLEAN)
STAMPS = pd.date_range("2025-03-04", periods=N, freq="17min").astype(str)


def write(path, frame, *extra_rows, **options):
    rows = pd.DataFrame(list(extra_rows), columns=frame.columns)
    pd.concat([rows, frame.astype(object)]).to_csv(path, index=False, **options)
    return path


def test_qualtrics(tmp_path):
    items = as_text(CLEAN).set_axis([f"Q1_{i}" for i in range(1, 6)], axis=1)
    lead = {
        "StartDate": STAMPS,
        "Status": "IP Address",
        "Progress": 100,
        "Duration (in seconds)": np.arange(N) % 90,
        "Finished": np.arange(N) % 9 > 0,
        "ResponseId": [f"R_{i:015d}" for i in range(N)],
        "RecipientEmail": "",
    }
    frame = pd.DataFrame(lead).join(items).assign(Q2_TEXT=[f"Remark {i % 7}" for i in range(N)])
    wording = [f"Wie oft,\nin letzter Zeit? - {name}" for name in frame]
    path = write(tmp_path / "a.csv", frame, wording, [json.dumps({"ImportId": name}) for name in frame])
    proposed = advice(refusal(path), "items")
    assert proposed == "Q1_*"
    for data in (path, pd.read_csv(path)):
        responses = prepare(data, items=proposed, categories=LABELS, id="ResponseId")
        same(responses, CLEAN)
        assert responses.items[0].wording == "Wie oft, in letzter Zeit? - Q1_1"


def test_legacy_qualtrics(tmp_path):
    frame = pd.DataFrame({"V1": [f"R_{i}" for i in range(N)], "V2": "Default"}).join(CLEAN + 1)
    wording = ["ResponseID", "ResponseSet", *"ABCDE"]
    path = write(tmp_path / "a.csv", frame, wording, encoding="utf-8-sig", lineterminator="\n")
    path.write_bytes(path.read_bytes().replace(b"\n", b",\n"))
    responses = prepare(path, items="q*")
    same(responses, CLEAN)
    assert [item.wording for item in responses.items] == list("ABCDE")


def test_redcap(tmp_path):
    names = [f"mood{i}" for i in range(1, 6)]
    lead = {
        "record_id": np.arange(N) // 2,
        "redcap_event_name": ["baseline_arm_1", "month_3_arm_1"] * (N // 2),
    }
    frame = pd.DataFrame(lead).assign(mood_timestamp=STAMPS, sex=np.arange(N) % 2, race___1=np.arange(N) % 2)
    frame = frame.assign(race___2=1 - frame.race___1).join(CLEAN.set_axis(names, axis=1))
    path = write(tmp_path / "a.csv", frame.assign(mood_complete=np.arange(N) % 3))
    assert advice(refusal(path), "items") == advice(refusal(path, items="mood*"), "items") == names
    same(prepare(path, items="mood?"), CLEAN)
    assert "more than once" in refusal(path, items=names, id="record_id")


def test_redcap_with_labels_repeats_a_name_that_is_not_needed(tmp_path):
    frame = (
        as_text(CLEAN).assign(a="Complete", b="Incomplete").rename(columns=dict.fromkeys("ab", "Complete?"))
    )
    path = write(tmp_path / "a.csv", frame)
    same(prepare(path, items=advice(refusal(path), "items"), categories=LABELS), CLEAN)


def test_google_forms(tmp_path):
    labels = ["Don’t agree", "Agree – a little", "Agree", "Strongly Agree"]
    questions = [
        "I enjoy my work. ",
        "I feel valued.",
        "I rest, at times.",
        "Why? [Pay]",
        "I feel my age, often.",
    ]
    items = as_text(CLEAN, labels).set_axis(questions, axis=1)
    items[questions[1]] = items[questions[1]].str.lower().str.replace("–", "-").str.replace("’", "'")
    frame = pd.DataFrame({"Timestamp": STAMPS, "Age": ["18–24", "25–34"] * (N // 2)}).join(items)
    path = write(tmp_path / "a.csv", frame, quoting=1)
    proposed = advice(refusal(path), "items")
    assert "no known order" in refusal(path, items=proposed)
    same(prepare(path, items=proposed, categories=labels), CLEAN)
    same(prepare(path, items=questions, categories=labels), CLEAN)


def test_limesurvey(tmp_path):
    labels = ["Disagree (7)", "Somewhat agree (8)", "Agree (5)", "Strongly agree (1)"]
    names = [f"WB[SQ00{i}]. How far\xa0do you agree? [Statement {i}]" for i in range(1, 6)]
    frame = pd.DataFrame({"id. Response ID": np.arange(N) * 2, "lastpage. Last page": 8 - np.arange(N) % 4})
    frame = frame.join(as_text(CLEAN, labels).set_axis(names, axis=1))
    path = write(tmp_path / "a.csv", frame, quoting=1, encoding="utf-8-sig", lineterminator="\r\n")
    assert "no known order" in refusal(path, items="WB[*")
    same(prepare(path, items="WB[SQ*]*", categories=labels), CLEAN)


def test_spss(tmp_path):
    frame = (CLEAN + 1).astype(float)
    frame.loc[:5, "q1"] = [-1, -2, 97, 99, np.nan, 98]
    frame = frame.assign(sex=[2, 1, 1, 9] * (N // 4), Rq2=5 - frame.q2, toptim=(CLEAN + 1).sum(axis=1))
    pyreadstat.write_sav(
        frame,
        tmp_path / "a.sav",
        column_labels={"q1": "Low mood"},
        variable_value_labels={
            "q1": {-1: "missing", **dict(enumerate(LABELS, 1)), 99: "Refused"},
            "sex": {1: "men", 2: "Women", 9: "unknown"},
        },
        missing_ranges={"q1": [{"lo": -3, "hi": 0}, 99], "sex": [9]},
    )
    assert advice(message := refusal(tmp_path / "a.sav"), "items") == "q*"
    assert advice(message, "missing") == [97, 98]
    responses = prepare(tmp_path / "a.sav", items="q*", groups="sex", missing=[97, 98])
    same(responses, CLEAN.assign(q1=CLEAN.q1.where(CLEAN.index > 5)))
    assert (responses.items[0].wording, responses.items[0].labels) == ("Low mood", tuple(LABELS))
    assert responses.groups["sex"][:4].codes.tolist() == [1, 0, 0, -1]
    assert list(responses.groups["sex"].categories) == ["men", "Women"]
    assert responses.notes[0] == "The codes −2, −1, 97, 98 and 99 were treated as missing (5 responses)."


@pytest.mark.parametrize("items", [None, "DPQ*"])
@pytest.mark.parametrize("through_pandas", [False, True])
def test_nhanes_transport_file(tmp_path, shared, items, through_pandas):
    source = pd.read_csv(shared / "phq9" / "phq9_nhanes_full.csv")
    clean = source.filter(regex=r"q\d").set_axis([f"DPQ0{i}0" for i in range(1, 10)], axis=1).astype(float)
    rng = np.random.default_rng(1)
    impairment = pd.Series(rng.integers(0, 4, len(clean))).where(clean.sum(axis=1) > 0)
    raw = clean.mask(rng.random(clean.shape) < 0.001, 7).mask(rng.random(clean.shape) < 0.001, 9)
    path = tmp_path / "DPQ_L.XPT"
    export = pd.concat([source.seqn.rename("SEQN"), raw, impairment.rename("DPQ100")], axis=1)
    pyreadstat.write_xport(export, path, file_format_version=5, table_name="DPQ_L")
    data = pd.read_sas(path, format="xport") if through_pandas else path

    message = refusal(data, items=items)
    assert "DPQ100" in message
    responses = prepare(data, items=advice(message, "items"), missing=advice(message, "missing"))
    same(responses, clean.where(raw < 7))
    assert responses.cautions == ()
