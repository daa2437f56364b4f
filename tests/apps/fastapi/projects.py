"""An API whose keys are unique, and have no room for a long made-up name."""

import itertools

from fastapi import FastAPI, HTTPException, Path
from pydantic import BaseModel, Field

app = FastAPI()
projects, tasks, ids = {}, {}, itertools.count(1)


class Project(BaseModel):
    key: str = Field(pattern=r"^[A-Z]{2,8}$")
    title: str


class Task(BaseModel):
    estimate: int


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


# Every short code may be that of a record which is there already.
@app.put("/countries/{code}")
def put_country(country: Country, code: str = Path(max_length=2)):
    return country


@app.delete("/countries/{code}", status_code=204)
def remove_country(code: str = Path(max_length=2)):
    pass
