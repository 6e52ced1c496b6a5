import json
import shutil

import pytest

from app.access import LOCAL_TENANT
from app.storage.backend import tenant_key
from tests.app.test_migration import INLINE, UPLOADED
from tests.support.stores import FORMAT_1, opened, rows


def first_format(folder, file="sales.csv", more_bytes=b"", both_expire=False):
    """Its second table is made what that format stored for a second reading of the first."""
    shutil.copytree(FORMAT_1, folder)
    [tables] = folder.glob("tenants/*/tables")
    first, second = (json.loads((tables / id / "record.json").read_text()) for id in (UPLOADED, INLINE))
    second["table"]["name"], second["table"]["source"]["file"] = "sales", file
    second["table"]["expires_at"] = "2999-01-01T00:00:00Z"
    first["table"]["expires_at"] = second["table"]["expires_at"] if both_expire else None
    for id, record in ((UPLOADED, first), (INLINE, second)):
        (tables / id / "record.json").write_text(json.dumps(record))
    with (tables / INLINE / "original").open("ab") as original:
        original.write(more_bytes)


def left_after_deleting_the_first(backend):
    backend.store(tenant_key(LOCAL_TENANT)).tables.delete(UPLOADED)
    return len(rows(backend, "tables")), len(rows(backend, "answers"))


def test_it_goes_with_its_table_even_in_a_store_that_was_moved_before(store_settings):
    first_format(store_settings["data_dir"])
    with opened(store_settings) as backend, backend.database.writing() as connection:
        connection.exec_driver_sql("UPDATE tables SET reread_from = NULL")
    with opened(store_settings) as backend:
        assert left_after_deleting_the_first(backend) == (0, 0)


def test_they_are_tied_as_the_store_is_moved(tmp_path):
    first_format(tmp_path / "data")
    with opened({"data_dir": tmp_path / "data"}) as backend:
        assert left_after_deleting_the_first(backend) == (0, 0)


@pytest.mark.parametrize("change", [{"file": "other.csv"}, {"more_bytes": b"\n"}, {"both_expire": True}])
def test_a_table_that_only_resembles_one_is_kept(tmp_path, change):
    first_format(tmp_path / "data", **change)
    with opened({"data_dir": tmp_path / "data"}) as backend:
        assert left_after_deleting_the_first(backend) == (1, 1)
