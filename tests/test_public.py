import pkgutil

import corpus_tools


def test_every_public_name_loads_and_no_module_hides_one():
    assert not set(corpus_tools.__all__) & {module.name for module in pkgutil.iter_modules(corpus_tools.__path__)}
    assert [name for name in corpus_tools.__all__ if not getattr(corpus_tools, name).__doc__] == []
