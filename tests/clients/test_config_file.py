import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.clients.support import write
from thinktui.configs.config_file import CannotEdit, ConfigFile

keys = st.sampled_from(["a", "b", "//", '"]'])
scalars = st.sampled_from([None, 0, 7, "", "/*", ",}", "名"])
values = st.recursive(
    scalars, lambda inner: st.lists(inner, min_size=1) | st.dictionaries(keys, inner, min_size=1), max_leaves=12
)
settings = st.dictionaries(keys, values)
line_ends = st.sampled_from(["", "\n", "\r\n", " // c\n", " /* c */ ", "\n// c\n"])


@given(settings, settings, line_ends)
def test_any_settings_can_be_edited_into_any_others(home, old, new, line_end):
    file = ConfigFile(write(home / "settings.json", json.dumps(old, indent=2).replace("\n", line_end) + "// end"))
    file.backup.unlink(missing_ok=True)

    def replace(present):
        present.clear()
        present.update(new)

    assert file.edit(replace) == (old != new)
    assert (file.read(), file.path.read_bytes().endswith(b"// end")) == (new, True)


def test_only_the_blanks_of_json_make_a_file_empty(home):
    with pytest.raises(CannotEdit, match="syntax is wrong"):
        ConfigFile(write(home / "settings.json", "\u00a0// note")).read()
