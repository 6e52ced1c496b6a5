"""Folders of files in S3-compatible storage. Files go between disk and bucket in parts, never whole."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import boto3  # type: ignore[import-untyped]
from boto3.exceptions import Boto3Error  # type: ignore[import-untyped]
from boto3.s3.transfer import TransferConfig  # type: ignore[import-untyped]
from botocore.config import Config  # type: ignore[import-untyped]
from botocore.exceptions import BotoCoreError, ClientError  # type: ignore[import-untyped]

from app.problems import ServiceError, logger
from app.settings import Settings
from app.storage.records import Folder

PART_BYTES = 16 * 2**20
_TRANSFER = TransferConfig(
    multipart_threshold=PART_BYTES,
    multipart_chunksize=PART_BYTES,
    max_concurrency=4,
    preferred_transfer_client="classic",
)
_MISSING = ("404", "NoSuchKey", "NoSuchUpload", "NoSuchBucket")
_FULL = ("507", "InsufficientStorage", "QuotaExceeded", "XMinioStorageFull", "XMinioAdminBucketQuotaExceeded")


class S3Files:
    def __init__(self, settings: Settings) -> None:
        url, secret = urlsplit(settings.storage_url or ""), settings.s3_secret_access_key
        self._bucket = url.netloc
        self._prefix = f"{url.path.strip('/')}/".lstrip("/")
        self._own_server = settings.s3_endpoint_url is not None
        self._client = boto3.client(
            "s3",
            endpoint_url=settings.s3_endpoint_url,
            region_name=settings.s3_region,
            aws_access_key_id=settings.s3_access_key_id,
            aws_secret_access_key=secret.get_secret_value() if secret else None,
            config=Config(
                connect_timeout=10,
                retries={"mode": "standard", "total_max_attempts": 3},
                max_pool_connections=32,
                s3={"addressing_style": "path" if self._own_server else "auto"},
                # Many compatible servers don't know the newer checksums.
                request_checksum_calculation="when_required" if self._own_server else "when_supported",
                response_checksum_validation="when_required" if self._own_server else "when_supported",
            ),
        )

    def check(self) -> None:
        with _explained():
            try:
                self._client.head_bucket(Bucket=self._bucket)
            except ClientError as error:
                if not self._own_server or _code(error) not in _MISSING:
                    raise
                with suppress(ClientError):  # Another process may be first.
                    self._client.create_bucket(Bucket=self._bucket)
                self._client.head_bucket(Bucket=self._bucket)

    def exists(self) -> bool:
        with _explained():
            try:
                self._client.head_bucket(Bucket=self._bucket)
            except ClientError as error:
                if _code(error) not in _MISSING:
                    raise
                return False
        return True

    def put(self, folder: Folder, source: Path) -> None:
        with _explained():
            for name in folder.sizes:
                key = self._key(folder.id, name)
                self._client.upload_file(str(source / name), self._bucket, key, Config=_TRANSFER)

    def get(self, folder: Folder, target: Path) -> None:
        for name, size in folder.sizes.items():
            path = target / name
            path.parent.mkdir(parents=True, exist_ok=True)
            with _explained():
                try:
                    key = self._key(folder.id, name)
                    self._client.download_file(self._bucket, key, str(path), Config=_TRANSFER)
                except ClientError as error:
                    if _code(error) not in _MISSING:
                        raise
            if path.stat().st_size != size:
                raise FileNotFoundError(path)

    def remove(self, folder_id: str) -> None:
        within = {"Bucket": self._bucket, "Prefix": self._key(folder_id)}
        with _explained():
            # A killed upload leaves parts. Not every server, or every policy, lets them be listed.
            with suppress(ClientError):
                for upload in self._client.list_multipart_uploads(**within).get("Uploads", []):
                    self._client.abort_multipart_upload(
                        Bucket=self._bucket, Key=upload["Key"], UploadId=upload["UploadId"]
                    )
            for page in self._client.get_paginator("list_objects_v2").paginate(**within):
                for item in page.get("Contents", []):
                    self._client.delete_object(Bucket=self._bucket, Key=item["Key"])

    def in_place(self, folder_id: str) -> None:
        return None

    def _key(self, folder_id: str, name: str = "") -> str:
        return f"{self._prefix}{folder_id}/{name}"


def _code(error: Any) -> str:
    return str(error.response.get("Error", {}).get("Code"))


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except (Boto3Error, BotoCoreError, ClientError) as error:
        # A failed upload wraps the server's reply.
        reply = next((e for e in (error, error.__context__) if isinstance(e, ClientError)), None)
        if reply and _code(reply) in _FULL:
            raise ServiceError("storage_full", "The file storage is full.") from error
        logger.warning("The file storage failed: %s", str(error))
        raise ServiceError("storage_unavailable", "The file storage is not answering, or refuses.") from error
