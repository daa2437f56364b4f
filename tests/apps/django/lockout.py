"""Django's login page behind django-axes, with a failure limit of 3.

The second argument is what a lock applies to: `username`, or `ip_address` as by default.
"""

import sys

import project

# Django's modules can be imported only once it is configured.
project.configure(
    apps=["axes"],
    middleware=["axes.middleware.AxesMiddleware"],
    AUTHENTICATION_BACKENDS=[
        "axes.backends.AxesStandaloneBackend",
        "django.contrib.auth.backends.ModelBackend",
    ],
    AXES_FAILURE_LIMIT=3,
    AXES_LOCKOUT_PARAMETERS=[sys.argv[2]],
)

from django.contrib.auth.views import LoginView
from django.urls import path

urlpatterns = [path("login", LoginView.as_view())]

project.serve(users=["ada", "bob", "eve"])
