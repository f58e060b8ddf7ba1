import pytest
from typer.core import TyperOption

from radiomics_pipeline import InputError
from radiomics_pipeline.cli.parsing import with_options
from radiomics_pipeline.cli.printing import ACTIONS


@pytest.mark.parametrize("name", ACTIONS)
def test_no_option_keeps_only_its_last_value(name):
    command = with_options(name)
    options = [one for one in command.params if isinstance(one, TyperOption) and not one.is_flag]
    for option in options:

        def parsed(*values, option=option):
            words = [one.opts[0] + "=1" for one in options if one.required and one is not option]
            words += ["1" for one in command.params if one.required and one not in options]
            for flag, value in zip((option.opts[0], option.opts[-1]), values, strict=False):
                words += [flag, *[value] * option.nargs]
            return command.make_context(name, words).params[option.name]

        if option.multiple:
            assert list(parsed("1", "2")) == [*parsed("1"), *parsed("2")]
        else:
            assert parsed("1", "1") == parsed("1")
            with pytest.raises(InputError, match=f"^{option.opts[0]} is given more than once, as 1.* and 2") as refusal:
                parsed("1", "2")
            assert refusal.value.option == option.name
