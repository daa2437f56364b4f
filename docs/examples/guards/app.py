"""A diary API with two limits."""

from fastapi import FastAPI
from pydantic import BaseModel, Field

app = FastAPI()


class Night(BaseModel):
    notes: str = Field(default="", max_length=5000)
    hours: int = Field(default=8, le=24)


@app.post("/nights", status_code=201)
def add_night(night: Night) -> Night:
    return night
