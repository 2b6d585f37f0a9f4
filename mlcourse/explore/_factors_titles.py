"""Find MovieLens films by their titles, as people type them."""

import re
import unicodedata
from collections.abc import Mapping
from difflib import get_close_matches
from functools import cache
from numbers import Real
from typing import NamedTuple

import numpy as np

from mlcourse.explore._factors_data import split
from mlcourse.plain import Array

_ARTICLE = r"(?:the|an?|les?|la)"
_NUMERALS = {"ii": "2", "iii": "3", "iv": "4", "v": "5", "vi": "6", "vii": "7"}
_YEAR = re.compile(r"(.+?)[\s,(]+(\d{4})\)?")


class BadRatings(ValueError):
    """IPython shows its message in place of a traceback."""

    def _render_traceback_(self) -> list[str]:
        return str(self).splitlines()


class Film(NamedTuple):
    item: int
    title: str
    year: str
    ratings: int
    names: set[str]  # its whole title, and each of its titles in other languages or countries
    halves: set[str]  # the parts of its title before and after a colon or a dash

    def is_exactly(self, typed: str) -> bool:
        return typed.casefold() in (self.title.casefold(), self.title.split(" (")[0].casefold())

    @property
    def label(self) -> str:
        return f"{self.title} ({self.year})" if self.year else self.title


def find_films(ratings: Mapping[str, float]) -> Array:
    """The item number of each title in `ratings`, which must give each from 0.5 to 5 stars.

    Case, accents, punctuation and articles do not matter, and a year may follow. Where a title fits
    several films, it takes the best known, says so, and names the others.
    """
    if not isinstance(ratings, Mapping) or not ratings:
        raise BadRatings('Give titles with their stars, as in {"Toy Story": 5, "Alien": 2.5}.')
    found: dict[int, str] = {}
    problems = []
    for title, stars in ratings.items():
        if not (isinstance(stars, Real) and 0.5 <= float(stars) <= 5):
            problems.append(f"{title!r} has {stars!r} stars. Give a number from 0.5 to 5.")
        try:
            if (first := found.setdefault(_find(str(title).strip()).item, title)) != title:
                problems.append(f"{first!r} and {title!r} are the same film. Rate it once.")
        except BadRatings as problem:
            problems.append(str(problem))
    if problems:
        raise BadRatings("\n".join(problems))
    return np.array(list(found))


def _find(typed: str) -> Film:
    title, year = dated.groups() if (dated := _YEAR.fullmatch(typed)) else (typed, "")
    # The number may be part of the title, as in "Death Race 2000".
    fitting = _called(typed) or [film for film in _called(title) if film.year == year]
    if not fitting:
        near = _called(title) or _near(title)
        advice = f"Did you mean:{_listed(near)}" if near else "The data ends in 2016."
        raise BadRatings(f"No film is called {typed!r}. {advice}")
    best, *others = fitting
    if best.is_exactly(typed):  # "Alien" needs no word on its sequels
        others = [film for film in others if film.is_exactly(typed) or film.ratings > best.ratings]
    if others:
        print(f"Taking {typed!r} as {best.label}. It could also be:{_listed(others)}")
    return best


def _called(title: str) -> list[Film]:
    """The films with exactly this title, then with nearly this one, then with it as half of theirs."""
    wanted, films = _plain(title), _films()
    if wanted and title.endswith(("…", "...")):  # as a picture or a table shortens a long title
        fitting = [film for film in films if any(name.startswith(wanted) for name in film.names)]
    else:
        fitting = [film for film in films if wanted in film.names or wanted in film.halves]
    return sorted(fitting, key=lambda film: (not film.is_exactly(title), wanted not in film.names))


def _near(title: str) -> list[Film]:
    """The films with these words in their titles, then those that are spelt much the same."""
    words = re.compile(rf"(?<!\w){re.escape(title)}", re.IGNORECASE)
    holding = [film for film in _films() if title and words.search(film.title)]
    most_rated = {name: film for film in reversed(_films()) for name in film.names | film.halves}
    alike = [most_rated[name] for name in get_close_matches(_plain(title), most_rated, cutoff=0.7)]
    return list({film.item: film for film in holding + alike}.values())


def _listed(films: list[Film]) -> str:
    return "".join(f"\n    {film.label}" for film in films[:4])


def _plain(title: str) -> str:
    """A title's letters and digits, without its article."""
    title = unicodedata.normalize("NFKD", title.casefold()).replace("&", " and ")
    title = re.sub(rf"^{_ARTICLE}\s+|,\s*{_ARTICLE}$|\b(?:part|episode)\s", "", title.strip())
    title = re.sub(r"\w+", lambda word: _NUMERALS.get(word[0], word[0]), title)
    return "".join(filter(str.isalnum, title))


@cache
def _films() -> list[Film]:
    """The most rated comes first."""
    train, _, _, table = split()
    counts = np.bincount(train.items, minlength=len(table))
    films = []
    for item, (title, year) in enumerate(zip(table["title"], table["year"])):
        main, *others = (part.removeprefix("a.k.a. ") for part in re.split(r" \(|\)", title))
        names = {_plain(name) for name in (title, main, *others)} - {""}
        cuts = list(re.finditer(": | - ", main))
        halves = {_plain(half) for cut in cuts for half in (main[: cut.start()], main[cut.end() :])} - {""}
        films.append(
            Film(item, title, "" if np.isnan(year) else f"{year:.0f}", int(counts[item]), names, halves)
        )
    return sorted(films, key=lambda film: -film.ratings)
