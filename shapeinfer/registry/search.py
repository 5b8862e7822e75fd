"""Finding types by the words that people type. It goes by names, aliases and summaries, so any plugin's are found."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

from shapeinfer.engine.rule import Rule
from shapeinfer.registry.vocabulary import MEANINGS, SHORT_FORMS

_MAX_LENGTH = 200
_MAX_WORDS = 8
_LONG_FORM = re.compile("|".join(sorted(SHORT_FORMS, key=len, reverse=True)))
_AXES = re.compile(r"(?<![0-9])[123]d")  # as in Conv2d
_USUAL_AXES = "2d"
_VERSION = re.compile(r"(?<=.)v[0-9]$")  # as in ConcatV2
_WORD = re.compile(r"[^\W_]+")


class Rank(IntEnum):
    """How well a type matches, best first."""

    SPELLED = 0  # letter for letter, with a capital
    SAME = 1
    OTHER_AXES = 2  # Conv3d for "conv"
    DESCRIBED = 3  # its summary begins with the words, as "A transposed convolution" does
    STAND_IN = 4
    NAME_STARTS = 5
    IN_NAME = 6
    IN_SUMMARY = 7
    MISSPELT = 8


class Match(NamedTuple):
    rank: Rank
    rule: Rule


class _Name(NamedTuple):
    """A name without what people spell in many ways: case, separators, long forms, and its number of axes."""

    stem: str
    axes: str | None


class _Entry(NamedTuple):
    """A type, as it is searched."""

    names: tuple[_Name, ...]
    in_names: str  # its names both as they are spelled and as stems
    in_summary: str  # a space before each word
    opening: str  # the summary's first words as a stem, without an article


def search(rules: Sequence[Rule], text: str) -> list[Match]:
    """The types that match, best first. A word that is a domain's name keeps to that domain."""
    words = text[:_MAX_LENGTH].replace("/", " ").split()[:_MAX_WORDS]
    known = {rule.domain.lower() for rule in rules}
    domains = known.intersection(word.lower() for word in words)
    query = _Query(" ".join(word for word in words if word.lower() not in domains))
    within = [rule for rule in rules if not domains or rule.domain.lower() in domains]
    matches = query.matches(within) or query.misspelt(within)
    if domains:  # a type may have the name of a domain
        named = [rule for rule in rules if rule.name.lower() == text.strip().lower()]
        matches = [Match(Rank.SAME, rule) for rule in named] + [match for match in matches if match.rule not in named]
    return matches


class _Query:
    def __init__(self, text: str) -> None:
        self._text = text
        words = [_completed(word) for word in _WORD.findall(text.lower())]
        self._name = _name("".join(words))
        meaning = next((m for m in MEANINGS if self._name.stem in map(_stem, m.names)), None)
        synonyms = meaning.names if meaning else ()
        self._stems = [self._name.stem, *map(_stem, synonyms)]
        self._openings = tuple(_stem(name) for name in synonyms if " " in name)
        self._stand_ins = [_stem(name) for name in meaning.stand_ins] if meaning else []
        # Letters such as "fc" and "cat" are a name by themselves, but no sign of one inside another.
        self._phrases = [[_shortened(word) for word in words], *(name.split() for name in synonyms if len(name) > 3)]

    def matches(self, rules: Iterable[Rule]) -> list[Match]:
        if not self._text:
            return [Match(Rank.SAME, rule) for rule in rules]
        if not self._phrases[0]:
            return []
        found = [Match(rank, rule) for rule in rules if (rank := self._rank(rule)) is not None]
        # A stand-in is of interest only where its domain lacks the real thing.
        served = {rule.domain for rank, rule in found if rank < Rank.STAND_IN}
        found = [match for match in found if match.rank != Rank.STAND_IN or match.rule.domain not in served]
        return sorted(found, key=self._order)

    def misspelt(self, rules: Sequence[Rule]) -> list[Match]:
        typed = _squeezed(self._text)
        spellings = {rule: (_squeezed(rule.name), _entry(rule).names[0].stem) for rule in rules}
        close = get_close_matches(typed, {name for names in spellings.values() for name in names}, 3, 0.8)
        meant = [rule for name in close for rule in rules if name in spellings[rule]]
        return [Match(Rank.MISSPELT, rule) for rule in dict.fromkeys(meant)]

    def _rank(self, rule: Rule) -> Rank | None:
        if not self._text.islower() and self._text in (rule.name, *rule.aliases):
            return Rank.SPELLED
        entry, asked = _entry(rule), self._name.axes
        for stem, axes in entry.names:
            if stem in self._stems:
                is_usual = axes in (None, asked or _USUAL_AXES) and not rule.name.startswith("_")
                return Rank.SAME if is_usual else Rank.OTHER_AXES
        if entry.opening.startswith(self._openings):
            return Rank.DESCRIBED
        if entry.names[0].stem in self._stand_ins:
            return Rank.STAND_IN
        if asked and entry.names[0].axes not in (None, asked):
            return None
        if self._name.stem and any(name.stem.startswith(self._name.stem) for name in entry.names):
            return Rank.NAME_STARTS
        best = None
        for phrase in self._phrases:
            rest = [word for word in phrase if word not in entry.in_names]
            if not rest:
                return Rank.IN_NAME
            if all(f" {word}" in entry.in_summary for word in rest):
                best = Rank.IN_SUMMARY
        return best

    def _order(self, match: Match) -> tuple[object, ...]:
        """Among equals, the name that was typed comes first, and then the plainest."""
        rank, rule = match
        stem, axes = _entry(rule).names[0]
        listed = [*self._stems, *self._stand_ins]
        preference = listed.index(stem) if stem in listed else len(listed)
        is_marginal = "." in rule.domain or rule.name.startswith("_")  # a vendor's extension, or a private type
        is_usual = axes in (None, self._name.axes or _USUAL_AXES)
        return rank, is_marginal, preference, len(stem), not is_usual, len(rule.name)


@lru_cache(8192)
def _entry(rule: Rule) -> _Entry:
    spellings = (rule.name, *rule.aliases)
    names = tuple(map(_name, spellings))
    in_names = " ".join([*map(_squeezed, spellings), *(name.stem for name in names)])
    words = _WORD.findall(rule.summary.lower())
    short = [SHORT_FORMS[word] for word in words if word in SHORT_FORMS]
    opening = _stem("".join(word for word in words[:5] if word not in ("a", "an", "the")))
    return _Entry(names, in_names, "".join(f" {word}" for word in (*words, *short)), opening)


def _name(text: str) -> _Name:
    squeezed = _VERSION.sub("", _squeezed(text))
    axes = _AXES.search(squeezed)
    return _Name(_shortened(_AXES.sub("", squeezed)), axes and axes[0])


def _stem(text: str) -> str:
    return _name(text).stem


def _squeezed(text: str) -> str:
    return "".join(_WORD.findall(text.lower()))


def _shortened(text: str) -> str:
    return _LONG_FORM.sub(lambda found: SHORT_FORMS[found[0]], text)


def _completed(word: str) -> str:
    """A word that is still being typed, such as "convol", counts as the whole."""
    for long, short in SHORT_FORMS.items():
        if long.startswith(word) and len(word) > max(len(short), 4):
            return long
    return word
