"""GitHub calls over connections that drop."""

import pytest

from omoide.adapters.github import GitHubGists
from omoide.base.errors import GistError
from omoide.ports import Deadline
from tests.standins.github import TOKEN


@pytest.fixture
def gists(github):
    return GitHubGists(github.url, TOKEN, Deadline(20))


def drop_kept_connections(github):
    """Lose the next request on each connection that is open now, as a function that was idle does."""
    kept = {call.connection for call in github.calls}

    def drop(request):
        if request.connection in kept:
            raise ConnectionError

    github.before = drop


def test_every_call_survives_a_dropped_connection(github, gists):
    gists.find("notes")

    drop_kept_connections(github)
    gist = gists.create("notes", {"a.txt": "one"}).id
    drop_kept_connections(github)
    gists.write(gist, {"a.txt": "two"})
    drop_kept_connections(github)
    assert gists.get(gist).files == {"a.txt": "two"}
    drop_kept_connections(github)
    gists.delete(gist)

    assert not github.gists


def test_gist_is_not_made_twice_when_the_reply_is_lost(github, gists):
    def lose_the_reply(request):
        github.before = lambda request: None
        github.handle(request)
        raise ConnectionError

    github.before = lose_the_reply

    with pytest.raises(GistError):
        gists.create("notes", {"a.txt": "one"})
    assert len(github.gists) == 1
