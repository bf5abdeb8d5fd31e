import os

import pytest

from logic_actors.caller import Caller
from logic_actors.errors import ToolError
from logic_actors.session_id import is_session_id, safe_session_id
from logic_actors.store.paths import require_first_spelling

BAD_IDS = ["", ".", "..", ".memory", "-a", "a b", "a/b", "a\0", "a\n", "é", "x" * 129]


async def test_a_bad_id_is_refused_and_touches_no_file(service):
    for id in BAD_IDS:
        assert (await service.call(Caller(id), "logic_list", {}))["error"]["code"] == "E_INVALID_REQUEST"
        with pytest.raises(ToolError):
            await service.delete_session(id)
    assert not service.store.exists()


def test_any_name_can_be_made_safe_and_different_words_stay_apart():
    assert all(is_session_id(safe_session_id(name)) for name in BAD_IDS)
    assert safe_session_id("my shop.v2") == "my_shop.v2"
    assert safe_session_id("商店") != safe_session_id("商品")


def test_a_second_spelling_is_refused_only_where_the_disk_ignores_case(tmp_path, monkeypatch):
    (tmp_path / "Shop").mkdir()
    if not (tmp_path / "shop").exists():
        require_first_spelling(tmp_path, "shop")
    monkeypatch.setattr(os.path, "samefile", lambda one, other: str(one).lower() == str(other).lower())
    require_first_spelling(tmp_path, "Shop")
    with pytest.raises(ToolError, match="'Shop'"):
        require_first_spelling(tmp_path, "shop")
