"""What all parts of the study's schema share."""

from typing import Annotated

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict

from jetloom.errors import JetloomError
from jetloom.study.expressions import parse


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True, allow_inf_nan=False)


def _readable(text: str) -> str:
    try:
        parse(text)
    except JetloomError as error:
        raise ValueError(str(error)) from error
    return " ".join(text.split())


def _fit_for_a_file(name: str) -> str:
    if not name[:1].isalnum() or not name.isprintable() or set(name) & set("/\\{}") or len(name) > 80:
        raise ValueError("A name starts with a letter or digit, has no / \\ { or }, and is at most 80 characters long.")
    return name


def _listed(value: object) -> object:
    return [value] if isinstance(value, str | int | float) else value


Formula = Annotated[str, AfterValidator(_readable)]
Name = Annotated[str, AfterValidator(_fit_for_a_file)]
OneOrMore = BeforeValidator(_listed)
