"""Dialects whose rules are imported when their domain is first used."""

import pickle
import sys
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from itertools import count, permutations
from threading import Barrier
from types import SimpleNamespace

import pytest

import shapeinfer
from shapeinfer import Dialect, ShapeInferError, Tensor, builtin_registry, hookimpl, rule
from shapeinfer.graph import Format, GraphBuilder
from shapeinfer.registry import type_list

PRELUDE = """
import shapeinfer
from {home} import dialect

def giving(size, name, **options):
    dialect.rule(name, **options)(lambda ctx, params, x: shapeinfer.Tensor((size,)))
"""
NUMBERS = count()


@pytest.fixture
def deferred(tmp_path, monkeypatch):
    """Write a package with a dialect. Its rules are one module's source, or a package's sources by path."""
    monkeypatch.syspath_prepend(tmp_path)
    homes = []

    def write(domain, rules, **options):
        home = f"first_use_{next(NUMBERS)}"
        homes.append(home)
        sources = {"rules": rules} if isinstance(rules, str) else rules
        files = {name: f"{PRELUDE.format(home=home)}\n{source}\n" for name, source in sources.items()}
        files["__init__"] = (
            f"import shapeinfer\ndialect = shapeinfer.Dialect({domain!r}, declared_in='{home}.rules', **{options!r})"
        )
        for name, source in files.items():
            path = tmp_path / home / f"{name}.py"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(source)
        monkeypatch.syspath_prepend(tmp_path)  # so that Python looks at the folder again
        return import_module(home)

    yield write
    for name in [name for name in sys.modules if name.partition(".")[0] in homes]:
        del sys.modules[name]


def is_imported(package):
    return f"{package.__name__}.rules" in sys.modules


def plugin(*offered, formats=()):
    items = [getattr(each, "dialect", each) for each in offered]
    return SimpleNamespace(shapeinfer_rules=hookimpl(lambda: items), shapeinfer_formats=hookimpl(lambda: formats))


def registry_with(**plugins):
    return builtin_registry().with_plugins(plugins)


def giving(size, name, **options):
    return rule(name, **options)(lambda ctx, params, x: Tensor((size,)))


def answer(registry, type):
    """The size that a type gives, or the error's code and message."""
    try:
        return shapeinfer.infer(type, [(1,)], registry=registry).shapes[0][0]
    except ShapeInferError as error:
        return f"{error.code}: {error}"


def errors(registry):
    return {info.name: info.error for info in registry.plugins if info.error}


def chain_format(name, type="ReLU", domain="ie"):
    def read(source, registry):
        builder = GraphBuilder(registry)
        builder.add_input("x", [1])
        builder.add_layer("only", type, {}, ["x"], ["y"], domain=domain)
        return builder.build()

    return Format(name=name, detect=lambda source: source.data.read() == b"CHAIN", read=read)


def test_only_the_domain_that_is_used_is_imported(deferred):
    one, two = deferred("one", "giving(7, 'Op')"), deferred("two", "giving(8, 'Op')")
    registry = registry_with(acme=plugin(one, two))
    assert (answer(registry, "ReLU"), len(registry.formats)) == (1, 2)
    assert (is_imported(one), is_imported(two)) == (False, False)
    assert answer(registry, "one/Op") == 7
    assert [entry["plugin"] for entry in type_list(registry, "one")["types"]] == ["acme"]
    assert (is_imported(one), is_imported(two)) == (True, False)


def test_a_prefix_names_a_domain_that_is_not_imported_yet(deferred):
    one, two = deferred("one", "giving(7, 'Op')", prefixes=["fw"]), deferred("two", "", prefixes=["fw.nn"])
    assert answer(registry_with(acme=plugin(one, two)), "fw.Op") == 7
    assert not is_imported(two)


def test_a_clash_of_prefixes_is_found_without_importing(deferred):
    one, two = (deferred(domain, "giving(7, 'Op')", prefixes=["fw"]) for domain in ("one", "two"))
    registry = registry_with(a=plugin(one), b=plugin(two))
    assert "the prefix 'fw' belongs to the domain 'one'" in errors(registry)["b"]
    assert not is_imported(two)


def test_a_package_is_imported_whole(deferred):
    sources = {
        "rules/__init__": "giving(1, 'A')",
        "rules/family": "giving(2, 'B')",
        "rules/inner/__init__": "",
        "rules/inner/family": "giving(3, 'C')",
        "rules/__main__": "raise SystemExit",
    }
    registry = registry_with(acme=plugin(deferred("acme", sources)))
    assert [answer(registry, f"acme/{type}") for type in "ABC"] == [1, 2, 3]


def test_a_dialect_has_the_same_rules_whatever_was_imported_before(deferred):
    package = deferred("acme", {"rules/__init__": "", "rules/a": "giving(1, 'A')", "rules/b": "giving(2, 'B')"})
    import_module(f"{package.__name__}.rules.b")
    assert [each.name for each in package.dialect.rules] == ["A", "B"]


def test_a_rule_in_a_module_that_the_dialect_does_not_name_is_refused(deferred):
    package = deferred("acme", {"rules": "", "rules_too": "giving(7, 'Op')"})
    with pytest.raises(TypeError, match=r"add the module '\w+\.rules_too' to `declared_in`"):
        import_module(f"{package.__name__}.rules_too")


def test_a_dialect_that_names_no_module_stands_for_its_rules():
    dialect = Dialect("acme")
    dialect.unary("Same", prefixes=["fw"])
    assert answer(registry_with(acme=plugin(dialect)), "fw.Same") == 1


def test_a_pickled_dialect_still_gets_its_rules(deferred):
    dialect = pickle.loads(pickle.dumps(deferred("acme", "giving(7, 'Op')").dialect))
    assert answer(registry_with(acme=plugin(dialect)), "acme/Op") == 7


def test_a_graph_may_mix_domains(deferred):
    one, two, unused = (deferred(name, f"giving({size}, 'Op')") for size, name in enumerate(("a", "b", "c"), 7))
    layers = [
        {"name": "first", "type": "Op", "domain": "a", "inputs": ["x"]},
        {"name": "second", "type": "ReLU", "inputs": ["first"]},
        {"name": "third", "type": "b/Op", "inputs": ["second"]},
    ]
    registry = registry_with(p=plugin(one), q=plugin(two, unused))
    result = shapeinfer.load({"inputs": {"x": [1]}, "layers": layers}, registry=registry).infer()
    assert (result["second"].shape, result["third"].shape) == ((7,), (8,))
    assert not is_imported(unused)


def test_the_first_plugin_by_name_reads_a_file_whichever_was_used_before(deferred):
    one, two = deferred("one", "giving(7, 'Op')"), deferred("two", "giving(8, 'Op')")
    registry = registry_with(
        a=plugin(one, formats=[chain_format("first", "Op", "one")]),
        b=plugin(two, formats=[chain_format("second", "Op", "two")]),
    )
    assert answer(registry, "two/Op") == 8
    model = shapeinfer.load(b"CHAIN", registry=registry)
    assert (model.format, model.infer()["y"].shape) == ("first", (7,))


@pytest.mark.parametrize("names", ["ab", "ba"])
@pytest.mark.parametrize("original_waits", [False, True])
@pytest.mark.parametrize("replacement_waits", [False, True])
@pytest.mark.parametrize("added", ["together", "later", "after use"])
def test_a_replacement_wins(deferred, names, original_waits, replacement_waits, added):
    original = giving(7, "Op", domain="acme", aliases=["Alias"])
    replacement = giving(8, "Op", domain="acme", replaces=True)
    if original_waits:
        original = deferred("acme", "giving(7, 'Op', aliases=['Alias'])")
    if replacement_waits:
        replacement = deferred("acme", "giving(8, 'Op', replaces=True)")
    first, second = {names[0]: plugin(original)}, {names[1]: plugin(replacement)}
    base = registry_with(**first)
    if added == "after use":
        assert answer(base, "acme/Op") == 7
    registry = (
        registry_with(**dict(sorted((first | second).items()))) if added == "together" else base.with_plugins(second)
    )
    assert (answer(registry, "acme/Alias"), errors(registry)) == (8, {})
    assert answer(base, "acme/Op") == 7


def test_dialects_of_one_domain_wait_together(deferred):
    original, addition = deferred("acme", "giving(7, 'Op')"), deferred("acme", "giving(8, 'More')")
    registry = registry_with(a=plugin(original), b=plugin(addition))
    assert (is_imported(original), is_imported(addition)) == (False, False)
    assert (answer(registry, "acme/Op"), answer(registry, "acme/More")) == (7, 8)


def test_a_built_in_type_is_replaced_from_the_first_answer_on(deferred):
    assert answer(registry_with(acme=plugin(deferred("ie", "giving(7, 'ReLU', replaces=True)"))), "ReLU") == 7
    assert answer(builtin_registry(), "ReLU") == 1


@pytest.mark.parametrize(
    ("source", "reason"),
    [("giving(7, 'ReLU')", "belongs to plugin 'builtin'"), ("giving(7, 'Const', replaces=True)", "protected")],
)
def test_a_wrong_claim_leaves_the_domain_as_it_was(deferred, source, reason):
    registry = registry_with(acme=plugin(deferred("ie", f"giving(7, 'New'); {source}")))
    assert answer(registry, "ReLU") == 1
    assert answer(registry, "New").startswith("unknown_type")
    assert reason in errors(registry)["acme"]


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        ("raise RuntimeError('no licence')", "RuntimeError: no licence"),
        ("raise SystemExit(3)", "SystemExit"),
        ("import not_installed", "not_installed"),
        ("giving(8, 'Op')", "twice"),
        ("giving(8, 'Other', prefixes=['fw'])", "the prefix 'fw' of Other must be among its dialect's"),
    ],
)
def test_a_domain_that_fails_at_its_first_use_adds_nothing_and_harms_nothing(deferred, fault, reason):
    bad, good = deferred("bad", f"giving(7, 'Op')\n{fault}"), deferred("good", "giving(7, 'Op')")
    registry = registry_with(acme=plugin(bad, good, formats=[chain_format("chain")]))
    refusal = answer(registry, "bad/Op")
    assert refusal.startswith("unknown_domain: unknown domain 'bad': expected one of good, ie; plugin 'acme' failed")
    assert reason in refusal
    assert (answer(registry, "good/Op"), shapeinfer.load(b"CHAIN", registry=registry).format) == (7, "chain")
    info = registry.plugins[-1]
    assert (info.status, info.domains, info.types, info.formats) == ("failed", ("good",), 1, ("chain",))
    assert info.error.startswith("plugin 'acme' failed to load its domain 'bad': ")


def test_rules_that_ask_for_their_own_domain_while_they_load_fail(deferred):
    package = deferred("acme", "giving(7, 'A'); dialect.registry.find('A', 'acme'); giving(8, 'B')")
    package.dialect.registry = registry = registry_with(acme=plugin(package))
    assert "a domain that is still loading" in errors(registry)["acme"]


def test_rules_may_build_on_another_domain_while_they_load(deferred):
    package = deferred("acme", "dialect.variant(dialect.registry.find('Op', 'base'))")
    registry = registry_with(acme=plugin(package), base=plugin(deferred("base", "giving(7, 'Op')")))
    package.dialect.registry = registry
    assert answer(registry, "acme/Op") == 7


@pytest.mark.parametrize("interruption", [KeyboardInterrupt, MemoryError, RecursionError])
def test_a_first_use_that_is_cut_short_is_made_again(deferred, interruption):
    package = deferred("acme", "giving(7, 'A')\nif dialect.pending: raise dialect.pending.pop()\ngiving(8, 'B')")
    package.dialect.pending = [interruption]
    registry = registry_with(acme=plugin(package))
    with pytest.raises(interruption):
        registry.find("A", "acme")
    assert (answer(registry, "acme/A"), answer(registry, "acme/B"), errors(registry)) == (7, 8, {})


QUESTIONS = [
    (lambda registry: answer(registry, "one/Op"), 9),
    (lambda registry: answer(registry, "Op"), "unknown_type: unknown type 'Op' in domain ie; write one/Op or two/Op"),
    (lambda registry: registry.domains, ["ie", "one", "two"]),
    (
        lambda registry: [(info.name, info.status, info.domains, info.types) for info in registry.plugins[1:]],
        [("a", "loaded", ("one",), 1), ("b", "failed", ("one", "two"), 3)],
    ),
]


def mixed_registry(deferred, pause=""):
    replacement = deferred("one", f"{pause}giving(9, 'Op', replaces=True)")
    one = deferred("one", f"giving(7, 'More')\n{pause}giving(7, 'Op')")
    two = deferred("two", f"{pause}giving(8, 'Op')")
    bad = deferred("bad", f"giving(7, 'Op')\n{pause}1 // 0")
    return registry_with(a=plugin(replacement), b=plugin(one, two, bad))


@pytest.mark.parametrize("order", list(permutations(range(len(QUESTIONS)))), ids=str)
def test_answers_do_not_depend_on_the_order_of_the_questions(deferred, order):
    registry = mixed_registry(deferred)
    for ask, expected in (QUESTIONS[index] for index in order):
        assert ask(registry) == expected


def test_threads_that_ask_at_once_get_whole_domains_and_the_same_rules(deferred):
    registry = mixed_registry(deferred, pause="import time; time.sleep(0.02)\n")
    questions = 3 * QUESTIONS
    together = Barrier(len(questions))

    def asked(question):
        together.wait()
        return question[0](registry), registry.find("Op", "one")

    with ThreadPoolExecutor(len(questions)) as threads:
        answers, rules = zip(*threads.map(asked, questions), strict=True)
    assert list(answers) == [expected for _, expected in questions]
    assert set(rules) == {registry.find("Op", "one")}
