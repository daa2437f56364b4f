"""A FastAPI app with a bound in every place that a request has one.

DRIFT names bounds that are one more than the app's document said when it was saved.
"""

import os
from datetime import date
from itertools import count
from typing import Annotated, Literal

from fastapi import (
    Cookie,
    Depends,
    FastAPI,
    File,
    Form,
    Header,
    HTTPException,
    Path,
    Query,
)
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from pydantic import BaseModel, Field, HttpUrl

app = FastAPI(title="Shop")
products = {}
ids = count(1)


def bound(name, value):
    return value + (name in os.environ.get("DRIFT", "").split())


def signed_in(given: Annotated[HTTPAuthorizationCredentials, Depends(HTTPBearer())]):
    if given.credentials != "open-sesame":
        raise HTTPException(401)


class Part(BaseModel):
    label: str = Field(max_length=bound("label", 8))
    parts: list["Part"] = []


class Product(BaseModel):
    name: str = Field(min_length=3, max_length=bound("name", 40))
    size: Literal["small", "large"]
    since: date
    price: float = Field(gt=0, lt=bound("price", 1000))
    note: str | None = Field(None, max_length=200)
    tags: set[str] = Field(set(), max_length=bound("tags", 3))
    pack: int = Field(6, ge=6, le=48, multiple_of=6)
    page: HttpUrl | None = None
    part: Part | None = None
    code: str | None = Field(None, pattern=r"^[A-Z]+-\d+$", max_length=9)


class Saved(BaseModel):
    id: int


@app.post("/products", status_code=201, dependencies=[Depends(signed_in)])
def add_product(product: Product) -> Saved:
    if product.name in products.values():
        raise HTTPException(409)
    saved = Saved(id=next(ids))
    products[saved.id] = product.name
    return saved


@app.get("/products/{product_id}", dependencies=[Depends(signed_in)])
def product(product_id: Annotated[int, Path(ge=1)]) -> Saved:
    if product_id not in products:
        raise HTTPException(404)
    return Saved(id=product_id)


@app.put("/products/{product_id}")
def rename(product_id: int, name: Annotated[str, Query(max_length=40)]):
    products[product_id] = name


@app.delete("/products/{product_id}", dependencies=[Depends(signed_in)])
def remove(product_id: int, why: Annotated[str, Query(max_length=9)] = ""):
    del products[product_id]


@app.get("/products")
def search(
    q: Annotated[str | None, Query(min_length=2, max_length=30)] = None,
    limit: Annotated[int, Query(ge=1, le=bound("limit", 100))] = 10,
    colours: Annotated[list[str] | None, Query(max_length=4)] = None,
    x_client: Annotated[str, Header(max_length=bound("client", 20))] = "",
    theme: Annotated[str, Cookie(max_length=10)] = "",
):
    return list(products)


@app.get("/sales/{month}")
def sales(month: Annotated[int, Path(ge=1, le=bound("month", 12))]):
    return month


@app.post("/reviews")
def review(
    text: Annotated[str, Form(min_length=1, max_length=bound("text", 300))],
    author: Annotated[str, Form(min_length=2, max_length=10)] = "nobody",
):
    return len(text)


@app.post("/photos")
def photo(
    photo: Annotated[bytes, File(max_length=bound("photo", 50_000))],
    caption: Annotated[str, Form(max_length=60)],
):
    return len(photo)
