"""What `startproject` would give the two Django apps: settings, a database and a login page."""

import sys
from secrets import token_urlsafe

import django
from django.conf import settings
from django.core.management import call_command

LOGIN_PAGE = '<form method="post">{% csrf_token %}{{ form }}</form>'


def configure(apps=(), middleware=(), **extra):
    settings.configure(
        SECRET_KEY=token_urlsafe(),
        ALLOWED_HOSTS=["127.0.0.1"],
        ROOT_URLCONF="__main__",
        DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": "db"}},
        # The default hasher is slow on purpose.
        PASSWORD_HASHERS=["django.contrib.auth.hashers.MD5PasswordHasher"],
        INSTALLED_APPS=[
            "django.contrib.auth",
            "django.contrib.contenttypes",
            "django.contrib.sessions",
            *apps,
        ],
        MIDDLEWARE=[
            "django.contrib.sessions.middleware.SessionMiddleware",
            "django.middleware.csrf.CsrfViewMiddleware",
            "django.contrib.auth.middleware.AuthenticationMiddleware",
            *middleware,
        ],
        TEMPLATES=[
            {
                "BACKEND": "django.template.backends.django.DjangoTemplates",
                "OPTIONS": {
                    "context_processors": [
                        "django.template.context_processors.request",
                        "django.contrib.auth.context_processors.auth",
                        "django.contrib.messages.context_processors.messages",
                    ],
                    "loaders": [
                        (
                            "django.template.loaders.locmem.Loader",
                            {"registration/login.html": LOGIN_PAGE},
                        ),
                        "django.template.loaders.app_directories.Loader",
                    ],
                },
            }
        ],
        **extra,
    )
    django.setup()


def serve(users, **traits):
    """Creates the users, then listens on the port named on the command line."""
    from django.contrib.auth.models import User

    call_command("migrate", verbosity=0)
    for name in users:
        User.objects.create_user(name, password="correct-horse-battery", **traits)
    call_command("runserver", f"127.0.0.1:{sys.argv[1]}", use_reloader=False)
