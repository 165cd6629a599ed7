"""Recovery keys, invitations, and backing up every user."""

import pytest
import requests

from tests.harness import Client


def sign_in(app, code):
    return requests.post(f"{app.url}/session", json={"code": code}, headers={"X-Omoide": "1"}, timeout=30)


def test_a_recovery_key_signs_browsers_in_until_it_is_revoked(app):
    assert sign_in(app, app.post("/signin")["code"]).json()["has_recovery_key"] is False
    made = app.post("/keys", label="recovery")

    first, second = sign_in(app, made["key"]), sign_in(app, made["key"])

    assert first.json() == second.json() == {"user": "demo", "has_recovery_key": True}
    assert len({made["key"], first.cookies["omoide"], second.cookies["omoide"]}) == 3
    app.delete(f"/keys/{made['id']}")
    assert sign_in(app, made["key"]).status_code == 401


@pytest.mark.parametrize("rights", [{"scope": "chat"}, {"persona": "default"}])
def test_a_lesser_key_signs_no_browser_in(app, rights):
    assert sign_in(app, app.post("/keys", label="recovery", **rights)["key"]).status_code == 403


def test_an_invitation_makes_a_user_and_works_once_for_days(app):
    code = app.post("/users", name="みか")["code"]
    app.wait(days=2)

    signed_in = sign_in(app, code)

    assert signed_in.json()["user"] == "みか"
    assert sign_in(app, code).status_code == 401
    assert app.call("POST", "/users", {"name": "みか"}).status_code == 409
    assert (
        Client(app.url, signed_in.cookies["omoide"]).call("POST", "/users", {"name": "x"}).status_code == 403
    )


def test_only_the_operators_full_key_reads_another_users_export(app):
    mika, chat_key = app.user("mika"), Client(app.url, app.post("/keys", scope="chat")["key"])
    for path in ("/export", "/personas"):
        assert mika.call("GET", path, params={"user": "demo"}).status_code == 403
        assert chat_key.call("GET", path, params={"user": "mika"}).status_code == 403


def test_export_all_writes_a_file_for_each_user_that_imports_elsewhere(
    omoide, shell, app, start_app, tmp_path
):
    app.ask("I keep bees.")
    for name in ("mika", "Mika"):
        user = app.user(name)
        user.put("/personas/tutor", prompt="Teach.")
        user.ask(f"I am {name}.", persona="tutor")
    shell.setenv("OMOIDE_URL", app.url)
    shell.setenv("OMOIDE_KEY", app.key)

    omoide("export", "--all", tmp_path / "backup")

    files = list((tmp_path / "backup").iterdir())
    assert len({file.name.casefold() for file in files}) == 3
    [hers] = [file for file in files if file.name.startswith("mika")]
    moved = start_app().user("mika")
    shell.setenv("OMOIDE_URL", moved.url)
    shell.setenv("OMOIDE_KEY", moved.key)
    omoide("import", hers, "--yes")
    assert (moved.said(), moved.said(persona="tutor")) == ([], ["I am mika."])
