from damaged_pipelines import furnish, load_damaged


def test_a_damaged_file_loads_or_is_refused_clearly(tmp_path):
    furnish(tmp_path)
    loaded = [load_damaged(tmp_path, seed) for seed in range(600)]
    assert 30 < sum(loaded) < 570, "the damage should be neither always fatal nor always harmless"
