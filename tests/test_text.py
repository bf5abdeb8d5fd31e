from logic_actors.text import listed, nearest


def test_the_nearest_word_is_found_among_many():
    known = [f"rule_{number}" for number in range(5000)] + ["gateway_deadline"]
    assert nearest("Gateway_dedline", known) == nearest("deadline", known) == ["gateway_deadline"]
    assert nearest("unrelated", known) == []


def test_a_list_is_cut_with_a_count():
    assert [listed("abcd"[:count], 3) for count in range(5)] == ["", "a", "a and b", "a, b and c", "a, b, c and 1 more"]
