"""Masking what has the shape of a credential. The keys here are made up."""

import pytest

from omoide.language.credentials import MASK, blanked, masked

BODY = "a1B2c3D4e5" * 4
PRIVATE_KEY = f"-----BEGIN RSA PRIVATE KEY-----\n{BODY}\n{BODY}=="


@pytest.mark.parametrize(
    "credential",
    [
        *(prefix + BODY for prefix in ("sk-", "sk-proj-", "sk-ant-api03-", "ghp_", "github_pat_", "hf_")),
        *(prefix + BODY for prefix in ("xoxb-12-", "glpat-", "sk_live_", "AIza")),
        "AKIA" + "A1B2" * 4,
        f"eyJ{BODY}.eyJ{BODY}.{BODY}",
        PRIVATE_KEY + "\n-----END RSA PRIVATE KEY-----",
        PRIVATE_KEY,
    ],
)
@pytest.mark.parametrize("around", ["My key is {} so keep it.", "キーは{}です"])
def test_known_shape_is_masked_and_the_rest_stays(credential, around):
    text = around.format(credential)

    assert masked(text) == masked(masked(text)) == around.format(MASK)
    assert len(blanked(text).encode()) == len(text.encode())


@pytest.mark.parametrize(
    "around",
    ["Authorization: Bearer {}", 'api_key = "{}"', "AWS_SECRET_ACCESS_KEY={}", "postgres://me:{}@db/x"],
)
def test_key_of_no_known_shape_is_masked_after_its_label(around):
    assert masked(around.format(BODY)) == around.format(MASK)


def test_own_key_is_masked(app):
    assert masked(f"Use {app.key}.") == f"Use {MASK}."


@pytest.mark.parametrize(
    "text",
    [
        "a task-oriented-approach-to-Learning-2",
        "sk-learn-is-a-library-for-learning",
        "token = get_token_from_the_environment()",
        "commit 3f9c2a7d41e08b653f9c2a7d41e08b653f9c2a7d",
        "https://example.com:8080/me@home",
        "My PIN is 4821.",
    ],
)
def test_look_alike_stays(text):
    assert masked(text) == text
