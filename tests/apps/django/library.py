"""Django REST framework's model views, described by drf-spectacular with its default settings.

DRIFT names bounds that are one more than the app's document said when it was saved.
"""

import os

import project

# Django's modules can be imported only once it is configured.
project.configure(
    apps=["rest_framework", "drf_spectacular"],
    REST_FRAMEWORK={"DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema"},
)

from django.core.validators import MaxValueValidator, MinLengthValidator
from django.db import connection, models
from django.urls import path
from drf_spectacular.views import SpectacularAPIView
from rest_framework import routers, serializers, viewsets


def bound(name, value):
    return value + (name in os.environ.get("DRIFT", "").split())


class Author(models.Model):
    name = models.CharField(
        max_length=bound("name", 60), unique=True, validators=[MinLengthValidator(2)]
    )
    email = models.EmailField(unique=True)
    slug = models.SlugField()
    site = models.URLField(blank=True)
    fee = models.DecimalField(max_digits=5, decimal_places=2)
    readers = models.PositiveIntegerField(default=0)
    rank = models.IntegerField(validators=[MaxValueValidator(bound("rank", 5))])

    class Meta:
        app_label = "library"


class Book(models.Model):
    title = models.CharField(max_length=100)
    author = models.ForeignKey(Author, models.CASCADE)

    class Meta:
        app_label = "library"


class AuthorSerializer(serializers.ModelSerializer):
    class Meta:
        model = Author
        fields = "__all__"


class BookSerializer(serializers.ModelSerializer):
    class Meta:
        model = Book
        fields = "__all__"


class Authors(viewsets.ModelViewSet):
    queryset = Author.objects.all()
    serializer_class = AuthorSerializer


class Books(viewsets.ModelViewSet):
    queryset = Book.objects.all()
    serializer_class = BookSerializer


router = routers.SimpleRouter()
router.register("authors", Authors)
router.register("books", Books)
urlpatterns = [path("schema", SpectacularAPIView.as_view()), *router.urls]

with connection.schema_editor() as editor:
    editor.create_model(Author)
    editor.create_model(Book)
project.serve(users=[])
