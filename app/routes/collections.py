"""Collections."""

from typing import Annotated

from fastapi import APIRouter

from app.routes.dependencies import Limit, TenantStore, id_query
from app.schemas.collections import Collection, CollectionChanges, CollectionPage, CollectionRequest

router = APIRouter(tags=["collections"])


@router.post("/collections", status_code=201)
def create_collection(request: CollectionRequest, store: TenantStore) -> Collection:
    """Name a set of tables, and give the definitions that hold for every question about them."""
    return store.collections.add(request)


@router.get("/collections")
def list_collections(
    store: TenantStore,
    limit: Limit = 100,
    cursor: Annotated[str | None, id_query("col", "The `next` of the page before.")] = None,
) -> CollectionPage:
    """List the collections, newest first."""
    return store.collections.page(limit, cursor)


@router.get("/collections/{id}")
def get_collection(id: str, store: TenantStore) -> Collection:
    """A collection: its tables, its definitions and its approved questions."""
    return store.collections.get(id)


@router.patch("/collections/{id}")
def update_collection(id: str, request: CollectionChanges, store: TenantStore) -> Collection:
    """Change the fields that are sent, and keep the others."""
    return store.collections.change(id, request)


@router.delete("/collections/{id}", status_code=204)
def delete_collection(id: str, store: TenantStore) -> None:
    """Remove the collection, with its definitions and programs. Its tables and answers stay."""
    store.collections.delete(id)
