"""A FastAPI app as the tutorial writes one: types, and no bounds."""

from itertools import count
from typing import Any

from fastapi import FastAPI, HTTPException
from pydantic import BaseModel

app = FastAPI()
items = {}
ids = count(1)


class Item(BaseModel):
    name: str
    price: float
    extra: dict[str, Any] = {}


@app.post("/items", status_code=201)
def add(item: Item):
    key = next(ids)
    items[key] = {"id": key, **item.model_dump()}
    return items[key]


@app.get("/items/{item_id}")
def show(item_id: int):
    if item_id not in items:
        raise HTTPException(404)
    return items[item_id]


@app.delete("/items/{item_id}", status_code=204)
def remove(item_id: int):
    if items.pop(item_id, None) is None:
        raise HTTPException(404)
