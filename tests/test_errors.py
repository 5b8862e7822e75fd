import pytest

from shapeinfer import InvalidInputsError, InvalidRequestError
from shapeinfer.errors import check_keys

KEYS = ("shape", "dtype")


def test_a_misspelt_key_names_the_right_one():
    with pytest.raises(InvalidInputsError) as refusal:
        check_keys({"dtype": 1, "shap": 2}, KEYS, InvalidInputsError, where="input 'x'")
    assert refusal.value.to_json() == {
        "code": "invalid_inputs",
        "detail": "input 'x': unknown key 'shap'; did you mean 'shape'?",
        "expected": ["shape", "dtype"],
        "found": "shap",
    }


def test_any_other_key_lists_them_all():
    with pytest.raises(InvalidRequestError, match=r"^unknown field 7; expected shape, dtype$"):
        check_keys([7], KEYS, what="field")
