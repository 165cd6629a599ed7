import openai
import pytest

from tests.apps.chats import Chat


@pytest.fixture
def client(app):
    """The official client, with a key as an app would be given."""
    key = app.post("/keys", scope="chat")["key"]
    with openai.OpenAI(base_url=app.url, api_key=key, max_retries=0) as client:
        yield client


@pytest.fixture
def new_chat(client):
    return lambda **options: Chat(client, **options)


@pytest.fixture(params=[False, True], ids=["whole", "streamed"])
def stream(request):
    return request.param
