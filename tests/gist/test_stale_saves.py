"""Saves from tabs that were opened earlier, and several saves between two syncs."""

import pytest

from omoide.gist.state import LINKS
from tests.gist.editing import (
    CAT,
    LINES,
    TEA,
    TOWN,
    append,
    assert_in_step,
    failing,
    hidden,
    untagged,
    without,
)
from tests.standins.github import FACTS, SUMMARY
from tests.standins.server import Response


def test_a_removed_fact_is_hidden_until_restored_even_if_that_tab_is_saved_again(app, github, linked):
    tab = without(github.gist.files[FACTS], "Kinako")
    github.save({FACTS: tab})
    app.sync()
    assert "Kinako" not in app.prompt_for("What is my cat called?") + str(github.gist.files)

    app.post("/restore", text="Kinako")
    app.sync()
    github.save({FACTS: tab})

    assert_in_step(app, github)
    assert app.facts() == [CAT, TOWN]


def test_an_old_tab_without_its_first_line_does_not_bring_back_a_corrected_fact(app, github, linked):
    tab = github.gist.files[FACTS].replace("Sendai", "Nara")
    github.save({FACTS: tab})
    app.sync()
    github.save({FACTS: github.gist.files[FACTS].replace("Nara", "Kobe")})
    app.sync()

    github.save({FACTS: without(tab, "keep this line")})

    assert_in_step(app, github)
    assert app.facts() == [CAT, "I live in Kobe."]


def test_a_second_save_fixes_a_typo_or_undoes_a_correction(app, github, linked):
    files = github.gist.files
    github.save(
        {FACTS: files[FACTS].replace("Sendai", "Kobe") + "I drnk tea.", SUMMARY: files[SUMMARY] + "hkies"}
    )
    github.save({FACTS: files[FACTS] + TEA, SUMMARY: files[SUMMARY] + "hikes"})

    assert_in_step(app, github)

    assert (app.facts(), app.summary().splitlines()) == ([CAT, TOWN, TEA], [LINES[0], "hikes"])


def test_a_save_from_a_stale_tab_applies_and_newer_things_stay(app, github, linked):
    tab = github.gist.files
    app.learn(TEA, summary="- user: drinks tea")
    app.sync()

    github.save({FACTS: tab[FACTS].replace("Sendai", "Kobe"), SUMMARY: tab[SUMMARY].replace("north", "west")})

    assert_in_step(app, github)
    assert app.facts() == [CAT, "I live in Kobe.", TEA]
    assert app.summary().splitlines() == [LINES[0], "- user: drinks tea", "- user: lives up west"]


def test_neither_a_stale_tab_nor_a_script_brings_back_what_is_hidden(app, github, linked):
    tab = github.gist.files
    app.post("/hide", text="Kinako")
    app.sync()

    github.save(tab)
    github.save({SUMMARY: "The user's cat is called Kinako.\nThe user skis.", FACTS: f"- {CAT}"})

    assert_in_step(app, github)
    assert (app.facts(), app.summary()) == ([TOWN], f"{LINES[1]}\nThe user skis.")


@pytest.mark.parametrize("synced_between", [False, True])
def test_two_tabs_that_save_from_one_base_both_count(app, github, linked, synced_between):
    base = github.gist.files
    github.save(
        {FACTS: base[FACTS].replace("Sendai", "Kobe") + "- I own a kayak.", SUMMARY: base[SUMMARY] + "Tab A"}
    )
    if synced_between:
        app.sync()
    github.save({FACTS: base[FACTS] + "- I own a canoe.", SUMMARY: base[SUMMARY] + "Tab B"})

    assert_in_step(app, github)
    assert app.facts() == [CAT, "I live in Kobe.", "I own a kayak.", "I own a canoe."]
    assert app.summary().splitlines() == [LINES[0], "Tab A", "Tab B"]


def test_two_tabs_that_began_from_an_unmerged_save_or_delete_the_same_line_both_count(app, github, linked):
    summary, facts = without(github.gist.files[SUMMARY], "north"), github.gist.files[FACTS] + f"- {TEA}\n"
    github.save({FACTS: facts})
    github.save({FACTS: facts + "- I own a kayak.", SUMMARY: summary + "Tab A"})
    github.save({FACTS: facts + "- I own a canoe.", SUMMARY: summary + "Tab B"})

    assert_in_step(app, github)
    assert app.facts() == [CAT, TOWN, TEA, "I own a kayak.", "I own a canoe."]
    assert sorted(app.summary().splitlines()) == [LINES[0], "Tab A", "Tab B"]


def test_a_tab_that_edits_one_file_does_not_undo_another_tabs_edit_of_the_other(app, github, linked):
    base = github.gist.files
    github.save(base | {FACTS: base[FACTS] + TEA})
    github.save(base | {SUMMARY: base[SUMMARY] + "Skis."})

    assert_in_step(app, github)
    assert (app.facts(), app.summary().splitlines()) == ([CAT, TOWN, TEA], [*LINES, "Skis."])


@pytest.mark.parametrize("name", [FACTS, SUMMARY])
@pytest.mark.parametrize(
    "edit",
    [
        lambda text: text + "Oops.",
        lambda text: without(text, "live"),
        lambda text: text.replace("live", "ski"),
    ],
)
def test_a_save_can_be_taken_back_and_made_again(app, github, linked, name, edit):
    base, before = github.gist.files[name], (app.facts(), app.summary())
    github.save({name: edit(base)})
    github.save({name: base})
    assert_in_step(app, github)
    if name == FACTS and "ski" in edit(base):  # a correction drops the model's line for good
        before = before[0], LINES[0]
    assert (app.facts(), app.summary()) == before

    base = github.gist.files[name]
    for text in (edit(base), base, edit(base)):
        github.save({name: text})
    assert_in_step(app, github)
    kept, meant = (
        untagged(text).replace("- ", "").split("-->")[1].split()
        for text in (github.gist.files[name], edit(base))
    )
    assert kept == meant


def test_a_stale_correction_of_a_hidden_fact_is_hidden_with_it(app, github, linked):
    tab = github.gist.files[FACTS]
    hide = app.post("/hide", text="Kinako")["hide"]
    app.sync()

    github.save({FACTS: tab.replace("is Kinako", "Kinako is three")})

    assert_in_step(app, github)
    assert (app.facts(), app.said()) == ([TOWN], [TOWN])
    app.post("/restore", hide=hide)
    assert "My cat Kinako is three." in app.said()


def test_a_tab_from_several_saves_back_takes_out_nothing_that_was_typed_since(app, github, linked):
    append(github, FACTS, "- I own a kayak.\n")
    tab = github.gist.files[FACTS]
    append(github, FACTS, "- I ski.\n")
    app.sync()
    github.save({FACTS: tab + "- I ski.\n- I row.\n"})
    github.save({FACTS: tab + "- I knit.\n"})

    assert_in_step(app, github)
    assert app.facts() == [CAT, TOWN, "I own a kayak.", "I ski.", "I row.", "I knit."]


def test_a_typed_line_can_be_changed_from_a_tab_opened_before_it_was_written_back(app, github, linked):
    append(github, FACTS, "- I own a kayak.\n- I drnk tea.\n")
    tab = github.gist.files[FACTS]
    app.sync()

    github.save({FACTS: without(tab, "kayak").replace("drnk", "drink")})

    assert_in_step(app, github)
    assert app.facts() == [CAT, TOWN, "I drink tea."]


def test_a_save_is_taken_back_though_the_editor_changes_the_other_files_line_ends(app, github, linked):
    base = github.gist.files
    append(github, FACTS, TEA)
    github.save({name: text.replace("\n", "\r\n") for name, text in base.items()})

    assert_in_step(app, github)
    assert app.facts() == [CAT, TOWN]


@pytest.mark.parametrize("forget", ["/hide", "/forget"])
def test_mending_a_typo_in_a_stale_tab_does_not_bring_back_a_forgotten_line(app, github, linked, forget):
    append(github, FACTS, "- I have diabtes.\n")
    gist, tab = github.gist, github.gist.files[FACTS]
    app.sync()
    github.before = failing(Response(503), "GET")
    app.post(forget, ids=[app.get("/memory")["facts"][-1]["id"]], confirm=True)
    github.before = lambda request: None

    github.save({FACTS: tab.replace("diabtes", "diabetes")}, gist)

    assert_in_step(app, github)
    assert (app.facts(), app.said()) == ([CAT, TOWN], [CAT, TOWN])


def test_a_stale_edit_of_a_line_that_has_been_rewritten_and_hidden_is_hidden_too(app, github, linked):
    tab = github.gist.files[SUMMARY]
    app.put("/summary", summary=f"{LINES[1]}\n- user: has a black cat")
    app.post("/hide", text="Kinako")

    github.save({SUMMARY: tab.replace("has a cat", "has an old cat")})

    assert_in_step(app, github)
    assert (app.summary(), app.said()) == (LINES[1], [TOWN])


def test_editing_a_line_that_another_tab_deleted_does_not_restore_a_deleted_fact(app, github, linked):
    tab = github.gist.files
    github.save({FACTS: without(tab[FACTS], "Kinako"), SUMMARY: without(tab[SUMMARY], "cat")})
    github.save({SUMMARY: tab[SUMMARY].replace("has a cat", "has a cat, aged three")})

    assert_in_step(app, github)
    assert app.facts() == [TOWN]


def test_a_line_that_became_a_new_fact_can_be_corrected_again_under_its_old_tag(app, github, linked):
    tab = github.gist.files[FACTS]
    app.post("/hide", text="Sendai")
    github.save({FACTS: without(tab, "Kinako").replace(TOWN, "I ski.")})
    github.save({FACTS: without(tab, "Kinako").replace(TOWN, "I row.")})

    assert_in_step(app, github)
    assert (app.facts(), sorted(hidden(app))) == (["I row."], [TOWN, CAT])


def test_a_correction_applies_to_a_fact_that_has_become_secret_since_the_tab_showed_it(app, github, linked):
    tab = github.gist.files[FACTS]
    app.put(f"/facts/{app.get('/memory')['facts'][1]['id']}", secret=True)
    app.sync()

    github.save({FACTS: tab.replace("Sendai", "Kobe")})
    app.sync()

    assert app.facts() == [CAT, "I live in Kobe."] and "Kobe" not in github.gist.files[FACTS]


def test_an_edit_is_kept_though_its_number_shared_a_line_with_something_erased(app, github, linked):
    app.post("/facts", text="My locker is 4471.")
    app.learn(TEA, summary="- user: drinks tea by locker 4471")
    app.sync()
    append(github, FACTS, "- Locker 4471 is upstairs.\n")

    app.post("/forget", ids=[app.get("/memory")["facts"][-1]["id"]], confirm=True)

    assert app.facts() == [CAT, TOWN, "My locker is 4471.", "Locker 4471 is upstairs."]


def asked_about(github, name):
    return [untagged(line) for line in github.gist.files[name].splitlines() if "delete it again" in line]


@pytest.mark.parametrize("name", [FACTS, SUMMARY])
@pytest.mark.parametrize("is_deleted_again", [True, False])
def test_a_line_that_may_or_may_not_have_been_deleted_stays_and_says_so(
    app, github, linked, name, is_deleted_again
):
    shortened = without(github.gist.files[name], "live")
    github.save({name: f"{shortened}- I own a kayak."})
    github.save({name: shortened})  # from this version, or from a tab that deleted the same line as before

    assert_in_step(app, github)
    assert (asked_about(github, name), app.sync()["lacked"]) == (["- I own a kayak."], 1)

    shown = github.gist.files[name]
    github.save({name: (without(shown, "kayak") if is_deleted_again else shown) + "- I ski."})

    assert_in_step(app, github)
    assert (asked_about(github, name), app.sync()["lacked"]) == ([], 0)
    assert ("kayak" in github.gist.files[name]) != is_deleted_again


def test_two_tabs_that_delete_one_line_do_not_take_back_what_was_typed_in_the_other_file(app, github, linked):
    tab = github.gist.files | {SUMMARY: without(github.gist.files[SUMMARY], "north")}
    github.save(tab)
    append(github, FACTS, TEA)
    github.save(tab)

    assert_in_step(app, github)
    assert (app.facts(), asked_about(github, FACTS)) == ([CAT, TOWN, TEA], [f"- {TEA}"])


def test_an_old_tab_does_not_bring_back_a_typo_that_was_mended(app, github, linked):
    tab = github.gist.files[FACTS] + "- I drnk tea.\n"
    github.save({FACTS: tab})
    github.save({FACTS: without(tab, "Sendai")})
    github.save({FACTS: without(tab, "Sendai").replace("drnk", "drink")})
    github.save({FACTS: without(tab, "Sendai")})

    assert_in_step(app, github)
    assert app.facts() == [CAT, "I drink tea."]


def test_a_save_that_is_merged_again_after_a_crash_does_not_undo_a_later_correction(app, github, linked):
    records, town = app.laptop.services.records, app.get("/memory")["facts"][1]["id"]
    github.save({FACTS: github.gist.files[FACTS].replace("Sendai", "Nara")})
    link_before = records.get(LINKS, "demo")
    github.before = failing(Response(503), "PATCH")
    app.sync()
    records.update(LINKS, "demo", link_before)
    github.before = lambda request: None

    app.put(f"/facts/{town}", text="I live in Kobe.")

    assert_in_step(app, github)
    assert app.facts() == [CAT, "I live in Kobe."]


def test_a_line_can_be_edited_though_a_hidden_one_had_the_same_words(app, github, linked):
    app.learn("I row.", summary="- user: likes boats")
    app.post("/hide", text="row")
    app.learn("I sail.", summary="- user: likes boats")
    app.sync()
    tab = github.gist.files[SUMMARY]
    app.post("/hide", text="Kinako")

    github.save({SUMMARY: tab.replace("likes boats", "likes small boats")})

    assert_in_step(app, github)
    assert "- user: likes small boats" in app.summary()


def test_mending_a_typo_in_an_old_tab_does_not_undo_a_correction_made_elsewhere(app, github, linked):
    id = app.post("/facts", text="I drnk tea.", secret=False)["id"]
    app.sync()
    tab = github.gist.files[FACTS]
    app.put(f"/facts/{id}", text="I have gone over to coffee.")

    github.save({FACTS: tab.replace("drnk", "drink")})

    assert_in_step(app, github)
    assert app.facts() == [CAT, TOWN, "I have gone over to coffee."]
