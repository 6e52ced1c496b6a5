"""Says what a file holds beside the tables that were read from it."""

from tabular.description import Source, TableWarning

MAX_NAMED = 10


def unread_parts(source: Source) -> list[TableWarning]:
    notices = {
        "hidden_sheets": (
            "Hidden sheets are read only if `sheet` names them",
            source.hidden_sheets,
        ),
        "skipped_files": ("Some files of the zip were not read", source.skipped_files),
    }
    return [
        TableWarning(
            code=code, message=f"{words}: {'; '.join(names[:MAX_NAMED])}{'; …' * (len(names) > MAX_NAMED)}"
        )
        for code, (words, names) in notices.items()
        if names
    ]
