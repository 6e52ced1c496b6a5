from types import SimpleNamespace

from huggingface_hub.utils._xet_progress_reporting import XetDownloadProgressReporter

from app.model_loading import progress_in
from llms.embedded import hub


def test_a_long_download_is_shown_often_and_logged_seldom():
    said, shown, now = [], [], 0
    meter = hub.Meter("Downloading a/b:Q4", said.append, shown.append, lambda: now)
    for now in range(301):
        meter.reach(now, 300, "2.7 GB")
    assert (said[0], said[-1]) == ("Downloading a/b:Q4: 0% of 2.7 GB.", "Downloading a/b:Q4: 100% of 2.7 GB.")
    assert (len(said), len(shown) >= 90) == (11, True)
    progress = progress_in(said[4])
    assert (progress.activity, progress.detail, progress.share) == (
        "Downloading a/b:Q4",
        "40% of 2.7 GB, about 3 min left",
        0.4,
    )


def test_a_download_from_xet_storage_has_one_share_that_never_falls(monkeypatch, tmp_path):
    def download(repo, file, local_dir, tqdm_class):
        options = {"reconstruction_desc": file, "total": 3 * 10**9, "log_level": 0, "tqdm_class": tqdm_class}
        with XetDownloadProgressReporter(**options) as reporter:
            for received, written in ((1.5, 0), (2.4, 0.6), (2.7, 3)):
                report = SimpleNamespace(
                    total_bytes=3 * 10**9,
                    total_bytes_completed=int(written * 10**9),
                    total_transfer_bytes_completed=int(received * 10**9),
                    total_bytes_completion_rate=None,
                    total_transfer_bytes_completion_rate=None,
                )
                reporter.update_progress(report)
        return local_dir / file

    monkeypatch.setattr(hub, "hf_hub_download", download)
    told = []
    hub._download("a/b", "b.gguf", tmp_path, hub.Meter("Downloading", told.append, told.append, lambda: 0))
    assert [progress_in(text).detail for text in told] == [f"{n}% of 3.0 GB" for n in (0, 50, 80, 100)]
