def test_help_waits_for_no_heavy_library(cli):
    imported = cli("--help", env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr.split()
    assert "click" in imported
    assert not {"numpy", "pydantic", "pyarrow", "fastapi"} & {*imported}
