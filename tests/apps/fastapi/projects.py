"""An API whose keys are unique, and have no room for a long made-up name."""

import itertools
from datetime import date

from fastapi import FastAPI, HTTPException, Path
from pydantic import BaseModel, Field

app = FastAPI()
projects, tasks, visits, ids = {}, {}, {}, itertools.count(1)


class Project(BaseModel):
    key: str = Field(pattern=r"^[A-Z]{2,8}$")
    title: str


class Task(BaseModel):
    estimate: int


class Book(BaseModel):
    number: int
    isbn: str = Field(pattern=r"^\d{13}$", examples=["9780306406157"])
    blurb: str


class Visit(BaseModel):
    start: date
    end: date
    note: str


class Country(BaseModel):
    name: str


@app.post("/projects", status_code=201)
def add_project(project: Project):
    if project.key in projects:
        raise HTTPException(409)
    if len(project.title) > 90:
        raise HTTPException(422)
    projects[project.key] = project
    return project


@app.delete("/projects/{key}", status_code=204)
def remove_project(key: str):
    if projects.pop(key, None) is None:
        raise HTTPException(404)


@app.post("/projects/{key}/tasks", status_code=201)
def add_task(key: str, task: Task):
    if key not in projects:
        raise HTTPException(404)
    number = next(ids)
    tasks[number] = task
    return {"id": number}


@app.delete("/projects/{key}/tasks/{id}", status_code=204)
def remove_task(key: str, id: int):
    if tasks.pop(id, None) is None:
        raise HTTPException(404)


# A removed book keeps its number and its ISBN, and one with the example's was there before.
books = {0: Book(number=1, isbn="9780306406157", blurb="")}


@app.post("/books", status_code=201)
def add_book(book: Book):
    if any(book.number == it.number or book.isbn == it.isbn for it in books.values()):
        raise HTTPException(409)
    if len(book.blurb) > 70:
        raise HTTPException(422)
    number = next(ids)
    books[number] = book
    return {"id": number}


@app.delete("/books/{id}", status_code=204)
def remove_book(id: int):
    if id not in books:
        raise HTTPException(404)


@app.post("/visits")
def add_visit(visit: Visit):
    is_taken = any(it.start == visit.start for it in visits.values())
    if (
        not date(2030, 1, 1) < visit.start < visit.end
        or is_taken
        or len(visit.note) > 50
    ):
        return {"ok": False}
    number = next(ids)
    visits[number] = visit
    return {"ok": True, "data": {"id": number}}


@app.delete("/visits/{id}")
def remove_visit(id: int):
    return {"ok": id in visits}


# Every short code may be that of a record which is there already.
@app.put("/countries/{code}")
def put_country(country: Country, code: str = Path(max_length=2)):
    return country


@app.delete("/countries/{code}", status_code=204)
def remove_country(code: str = Path(max_length=2)):
    pass
