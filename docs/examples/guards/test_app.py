"""The app's own tests, which forget the limit on hours."""

import unittest

from app import Night
from pydantic import ValidationError


class Limits(unittest.TestCase):
    def test_long_notes_are_refused(self) -> None:
        with self.assertRaises(ValidationError):
            Night(notes="a" * 5001)
