"""What each kind of edit to the two files does to the notes."""

import re

import pytest

from tests.gist.editing import (
    CAT,
    LINES,
    TEA,
    TOWN,
    append,
    assert_in_step,
    hidden,
    untagged,
    without,
)
from tests.harness import fact
from tests.standins.github import FACTS, SUMMARY


@pytest.mark.parametrize("bullet", ["", "- ", "* ", "+ ", "・", "• ", "1. ", "- [ ] ", "    -\t"])
def test_typed_lines_are_known_at_the_next_sweep(app, github, linked, bullet):
    append(github, FACTS, f"{bullet}{TEA}")
    append(github, SUMMARY, f"{bullet}週末は山に登る")

    app.sweep()

    assert app.facts() == [CAT, TOWN, TEA]
    assert app.said()[2:] == [TEA, "週末は山に登る"]
    assert "週末は山に登る" in app.summary()
    assert_in_step(app, github)


@pytest.mark.parametrize(
    "reformat",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: "\ufeff" + text.strip(),
        lambda text: "\n" + text.replace("\n", "  \n\n\n"),
        lambda text: text.replace("\n- ", "\n* "),
        lambda text: text.replace("\n- ", "\n"),
        lambda text: text.replace("\n", "\n## Home\n", 1),
        lambda text: "\n".join(reversed(text.splitlines())),
    ],
    ids=["CRLF", "BOM", "blank lines", "other bullets", "no bullets", "heading", "reordered"],
)
def test_layout_changes_nothing_and_a_removal_under_it_still_counts(app, github, linked, reformat):
    github.save({name: reformat(text) for name, text in github.gist.files.items()})
    app.sync()
    assert (app.facts(), app.said(), hidden(app)) == ([CAT, TOWN], [CAT, TOWN], [])
    assert all(line[2:] in app.summary() for line in LINES)

    github.save({FACTS: reformat(without(github.gist.files[FACTS], "Kinako"))})
    app.sync()
    assert (app.facts(), hidden(app)) == ([TOWN], [CAT])


def test_a_removed_fact_that_is_pasted_back_is_known_again(app, github, linked):
    [line] = [line for line in github.gist.files[FACTS].splitlines() if "Sendai" in line]
    github.save({FACTS: without(github.gist.files[FACTS], "Sendai")})
    app.sync()

    append(github, FACTS, line)

    assert_in_step(app, github)
    assert (sorted(app.facts()), hidden(app)) == ([TOWN, CAT], [TOWN])


def test_what_only_lays_the_facts_out_is_no_fact(app, github, linked):
    append(
        github, FACTS, "<!-- to do -->\n```text\n**Health**\n1.Runs\n２．泳ぐ\n3.5 km a day\n```\n**No nuts**"
    )

    app.sync()

    assert app.facts() == [CAT, TOWN, "Runs", "泳ぐ", "3.5 km a day", "**No nuts**"]


def test_removing_summary_lines_hides_nothing(app, github, linked):
    for word, left in [("has a cat", LINES[1]), ("up north", "")]:
        github.save({SUMMARY: without(github.gist.files[SUMMARY], word)})
        app.sync()
        assert (app.summary(), app.facts(), app.said()) == (left, [CAT, TOWN], [CAT, TOWN])


@pytest.mark.parametrize(
    "damage",
    [
        lambda files: dict.fromkeys(files) | {"other.txt": "x"},
        lambda files: dict.fromkeys(files, " \n"),
        lambda files: {name: text.splitlines()[1] for name, text in files.items()},
        lambda files: {name: text[:20] for name, text in files.items()},
        lambda files: {n: without(t, "Sendai").replace("entry ", "entry 1") for n, t in files.items()},
        lambda files: {FACTS: files[SUMMARY].splitlines()[0], SUMMARY: files[FACTS].splitlines()[0]},
    ],
    ids=["missing", "blank", "headerless", "cut in the header", "damaged header", "swapped headers"],
)
def test_a_damaged_file_hides_nothing_and_is_written_again(app, github, linked, damage):
    github.save(damage(github.gist.files))

    app.sweep()

    assert (app.facts(), app.summary().splitlines(), hidden(app)) == ([CAT, TOWN], LINES, [])
    assert "Sendai" in github.gist.files[FACTS]
    assert_in_step(app, github)


def test_an_old_scripts_summary_is_taken_in_and_loses_nothing(app, github, linked):
    github.save({SUMMARY: "The user is planning a trip to Okinawa."})

    assert_in_step(app, github)

    assert app.summary().splitlines() == [*LINES, "The user is planning a trip to Okinawa."]
    assert (app.facts(), hidden(app)) == ([CAT, TOWN], [])


def test_an_edited_line_is_a_new_version_of_its_fact_and_a_copied_one_adds_a_fact(app, github, linked):
    header, cat, town = github.gist.files[FACTS].splitlines()
    copy, edited = cat.replace("cat is Kinako", "dog is Pochi"), town.replace("Sendai", "Kobe")
    before = app.get("/memory")["facts"][1]

    github.save({FACTS: "\n".join([header, copy, cat, edited])})

    assert_in_step(app, github)
    assert app.facts() == [CAT, "I live in Kobe.", "My dog is Pochi."]
    after = app.get(f"/facts/{before['id']}")
    assert ([each["text"] for each in after["versions"]], after["at"]) == (
        [TOWN, "I live in Kobe."],
        before["at"],
    )


@pytest.mark.parametrize(
    "retype",
    [
        lambda text: text.replace(" live", "\n  live"),
        lambda text: text.replace(" live", "\nlive"),
        lambda text: text.replace(" in Sendai", "\nin\nSendai").replace("up north", "up\nnorth"),
        lambda text: text.replace(" <!--", "\n<!--"),
        lambda text: text.replace(" -->", "\n-->"),
        lambda text: text.replace("週末は", "週末は\n"),
        lambda text: text.replace("--", "—"),
        lambda text: text.replace("--", "–").replace("'", "’"),
    ],
    ids=["indented", "wrapped", "in three", "tag below", "tag split", "Japanese", "dashes", "smart quotes"],
)
def test_an_editors_wrapping_and_punctuation_change_nothing(app, github, linked, retype):
    app.learn("週末は山 -- it's fun", summary="週末は山 -- it's fun")
    app.sync()
    before = app.facts(), app.summary(), app.said()

    github.save({name: retype(text) for name, text in github.gist.files.items()})

    assert_in_step(app, github)
    assert (app.facts(), app.summary(), app.said()) == before


def test_a_wrapped_line_can_be_new_or_corrected_and_a_heading_is_no_fact(app, github, linked):
    edited = github.gist.files[FACTS].replace("in Sendai", "in\nKobe")
    github.save(
        {FACTS: edited + "Pets:\n- I feed a heron\n  every Sunday\n家族：\n- 妹がいる\nSport\n=====\n- I ski"}
    )

    assert_in_step(app, github)
    assert app.facts() == [CAT, "I live in Kobe.", "I feed a heron every Sunday", "妹がいる", "I ski"]


def test_equal_lines_under_different_headings_are_all_kept(app, github, linked):
    append(github, SUMMARY, "Mum:\n- allergic to nuts\nDad:\n- allergic to nuts\n")
    app.sync()
    append(github, SUMMARY, "Gran:\n- allergic to nuts")

    assert_in_step(app, github)
    assert app.summary().splitlines()[2:] == [
        line for who in ("Mum:", "Dad:", "Gran:") for line in (who, "- allergic to nuts")
    ]


def test_summary_lines_can_be_moved_and_put_between_others(app, github, linked):
    header, cat, north = github.gist.files[SUMMARY].splitlines()

    github.save({SUMMARY: "\n".join([header, north, "Between", cat])})

    assert_in_step(app, github)
    assert app.summary().splitlines() == [LINES[1], "Between", LINES[0]]


def test_marks_are_set_and_cleared_in_the_tag(app, github, linked):
    def marks():
        app.sync()
        return [(f["standing"], f["instruction"], f["until"]) for f in app.get("/memory")["facts"]]

    marked = github.gist.files[FACTS].replace(" -->\n- I live", " standing until 2099-01-01 -->\n- I live")
    github.save({FACTS: marked + "- Use metric units <!-- instruction -->"})
    assert marks() == [(True, False, "2099-01-01"), (False, False, None), (False, True, None)]

    github.save({FACTS: re.sub(" standing| instruction", "", github.gist.files[FACTS])})
    assert marks() == [(False, False, "2099-01-01"), (False, False, None), (False, False, None)]


@pytest.mark.parametrize(
    "strip", [untagged, lambda text: untagged(text).split("\n", 1)[1], lambda text: text.split("\n", 1)[1]]
)
def test_a_script_that_writes_back_what_it_read_adds_only_its_own_line(app, github, linked, strip):
    github.save({SUMMARY: strip(github.gist.files[SUMMARY]) + "Skis."})

    assert_in_step(app, github)
    assert app.summary().splitlines() == [*LINES, "Skis."]


def test_a_fact_typed_again_with_other_marks_stays_one_fact(app, github, linked):
    marked = github.gist.files[FACTS].replace(" -->\n- I live", " until 2099-01-01 -->\n- I live")
    github.save({FACTS: f"{marked}- {CAT.lower()} <!-- until 2098-01-01 -->"})

    assert_in_step(app, github)
    assert app.facts() == [CAT, TOWN]


def test_more_lines_than_fit_one_entry_are_all_taken_in(app, github, linked):
    lines = [f"Plant {n} needs water" for n in range(700)]
    github.save({name: text + "\n".join(lines) for name, text in github.gist.files.items()})

    app.sync()

    assert (app.facts()[2:], app.summary().splitlines()[2:]) == (lines, lines)


def test_deleting_a_fact_hides_nothing_that_only_shares_its_number_or_its_message(app, github):
    laptop, rent, allergy = "My old laptop has an RTX 3060.", "My rent is 3060.", "I am allergic to kiwi."
    app.learn(f"{laptop} {allergy}", fact(laptop), fact(allergy))
    app.learn(rent)
    app.link()

    github.save({FACTS: without(github.gist.files[FACTS], "laptop")})

    assert_in_step(app, github)
    assert (app.facts(), hidden(app)) == ([allergy, rent], [laptop])
    assert app.said() == [f"[…] {allergy}", rent] and rent in app.summary()
