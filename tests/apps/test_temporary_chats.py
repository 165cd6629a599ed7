import pytest


@pytest.mark.parametrize(
    ("chat", "stored"), [("temporary:Zx1", []), ("local:Zx1", []), ("7d0c1e52", ["Hello"])]
)
def test_a_temporary_chat_of_open_webui_is_not_stored(app, chat, stored):
    request = {"model": "default", "messages": [{"role": "user", "content": "Hello"}]}
    assert app.call("POST", "/chat/completions", request, headers={"X-OpenWebUI-Chat-Id": chat}).ok
    assert app.said() == stored
