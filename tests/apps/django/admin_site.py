"""The stock Django admin, in which a group's name takes up to 150 characters."""

import project
from django.contrib import admin
from django.urls import path

project.configure(
    apps=[f"django.contrib.{app}" for app in ("admin", "messages", "staticfiles")],
    middleware=["django.contrib.messages.middleware.MessageMiddleware"],
    DEBUG=True,
    STATIC_URL="/static/",
)
urlpatterns = [path("admin/", admin.site.urls)]

project.serve(["admin"], is_staff=True, is_superuser=True)
