"""Deciding which of a pipeline's models reads a text."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from typing import Literal

from transformers import AutoConfig

from .configuration_absa import AbsaConfig
from .inputs import Request
from .language_codes import is_read
from .language_detection import detect_language

type Route = Literal["model", "fallback"]


@dataclass
class LanguageRouter:
    """Gives a text to the model if that reads its language, and else to the fallback if that does.

    It reads only the fallback's configuration, so that a text in a third language costs no download.

    Args:
        config: The model's configuration.
        fallback: The folder of the second model, if there is one.
    """

    config: AbsaConfig
    fallback: str | PathLike[str] | None

    def route(self, request: Request) -> Route | None:
        """Set the request's `language` unless the caller has, and return which model reads it, if any does."""
        is_given = request.language is not None
        for route, languages in self._languages_by_route():
            if languages and not is_given:
                request.language = detect_language(request.text, languages)
            if is_read(request.language, languages):
                return route
        return None

    def check_given_language(self, language: str | None) -> None:
        """Refuse a caller's language for which every text would be left unanswered."""
        all_languages: list[str] = []
        for _, languages in self._languages_by_route():
            if is_read(language, languages):
                return
            all_languages += languages
        raise ValueError(
            f"The model reads {', '.join(dict.fromkeys(all_languages))}, and not {language!r}. Use a model that does "
            f"or, to have the texts read all the same, give the language {all_languages[0]!r}."
        )

    def _languages_by_route(self) -> Iterator[tuple[Route, list[str]]]:
        yield "model", self.config.languages
        if self.fallback is not None:
            yield "fallback", self._fallback_languages

    @cached_property
    def _fallback_languages(self) -> list[str]:
        config = AutoConfig.from_pretrained(str(self.fallback))
        if config.model_type != self.config.model_type:  # It gets the requests that the first model has checked.
            raise ValueError(
                f"The fallback {self.fallback} is of type {config.model_type!r}. "
                f"Give one of the model's type, {self.config.model_type!r}."
            )
        return config.languages
