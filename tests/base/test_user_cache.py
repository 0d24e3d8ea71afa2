from onorbit.base.user_cache import cache_folder


def test_our_own_variable_wins_over_the_users_cache_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "all"))
    monkeypatch.setenv("ONORBIT_CACHE", str(tmp_path / "ours"))
    assert cache_folder("convex") == tmp_path / "ours/convex"
    monkeypatch.setenv("ONORBIT_CACHE", "")
    assert cache_folder("convex") == tmp_path / "all/onorbit/convex"
    assert not any(tmp_path.iterdir())
