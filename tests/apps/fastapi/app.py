"""A FastAPI app with stock validation and stock error handling."""

from typing import Annotated, Any

from fastapi import FastAPI, Form
from pydantic import BaseModel, Field

app = FastAPI()


class Entry(BaseModel):
    title: str = Field("untitled", min_length=3, max_length=100)
    tags: list[str] = Field([], max_length=5)
    stars: int = Field(1, ge=1, le=10)
    hours: float = Field(0, ge=0, le=24)


class Document(BaseModel):
    content: dict[str, Any]


@app.post("/entries", status_code=201)
def add_entry(entry: Entry) -> Entry:
    return entry


@app.post("/documents", status_code=201)
def add_document(document: Document) -> Document:
    return document


@app.post("/comments", status_code=201)
def add_comment(text: Annotated[str, Form()]) -> dict[str, int]:
    return {"length": len(text)}
