"""A help desk with Django's own sessions, an API with PyJWT tokens, and a log on stderr.

The second argument plants a bug:

    edit-page        the edit form does not check whose ticket it is
    late-check       closing a ticket saves first and checks afterwards
    cookie-sessions  sessions live in a signed cookie, so a logout ends nothing
    no-expiry        a token's `exp` is not checked
    log-passwords    passwords are written to the log
    crash            a ticket's history crashes for anyone but its owner
"""

import sys
import time

import jwt
import project

FAULT = sys.argv[2]
KEY = "a-signing-key-that-only-the-tests-know"
TOKEN_SECONDS = 3

project.configure(
    LOGIN_URL="/login",
    LOGIN_REDIRECT_URL="/me",
    LOGOUT_REDIRECT_URL="/login",
    SESSION_ENGINE="django.contrib.sessions.backends."
    + ("signed_cookies" if FAULT == "cookie-sessions" else "db"),
    LOGGING={
        "version": 1,
        "disable_existing_loggers": False,
        "handlers": {"stderr": {"class": "logging.StreamHandler"}},
        "loggers": {"django.request": {"handlers": ["stderr"], "level": "ERROR"}},
    },
)

# Django's modules can be imported only once it is configured.
from django.contrib.auth import authenticate
from django.contrib.auth.decorators import login_required
from django.contrib.auth.views import LoginView, LogoutView
from django.core.exceptions import PermissionDenied
from django.http import Http404, JsonResponse
from django.shortcuts import redirect
from django.urls import path
from django.views.decorators.csrf import csrf_exempt

STAFF = {"sam", "alex"}
tickets = []


def require(is_allowed):
    if not is_allowed:
        raise PermissionDenied


@login_required
def me(request):
    return JsonResponse({"name": request.user.username})


@login_required
def collection(request):
    if request.method == "GET":
        return JsonResponse({"count": len(tickets)})
    tickets.append({"owner": request.user.username, "state": "open"})
    return JsonResponse({"id": len(tickets) - 1}, status=201)


@login_required
def ticket(request, number, action=""):
    found, name = tickets[number], request.user.username
    if found is None:
        raise Http404
    if action == "close" and FAULT == "late-check":
        found["state"] = "closed"
    if action == "history" and FAULT == "crash" and name != found["owner"]:
        raise LookupError("the history has no reader called " + name)
    if request.method == "DELETE":
        require(name == "alex")
        tickets[number] = None
        return JsonResponse({})
    is_unchecked = action == "edit" and FAULT == "edit-page"
    require(name in {found["owner"], *STAFF} or is_unchecked)
    require(action != "assign" or name in STAFF)
    if request.method == "GET":
        return JsonResponse(found)
    found["state"] = "closed" if action == "close" else f"{request.method} {action}"
    return redirect(f"/tickets/{number}") if action == "edit" else JsonResponse(found)


@login_required
def admin(request, page):
    require(request.user.username == "alex")
    return JsonResponse({"page": page})


@csrf_exempt
def issue_token(request):
    if FAULT == "log-passwords":
        print("token request:", request.POST.dict(), file=sys.stderr)
    require(authenticate(**request.POST.dict()))
    claims = {"sub": request.POST["username"], "exp": int(time.time()) + TOKEN_SECONDS}
    return JsonResponse({"token": jwt.encode(claims, KEY, "HS256")})


def api_me(request):
    token = request.headers.get("Authorization", "").removeprefix("Bearer ")
    try:
        options = {"verify_exp": FAULT != "no-expiry"}
        return JsonResponse({"name": jwt.decode(token, KEY, ["HS256"], options)["sub"]})
    except jwt.InvalidTokenError as error:
        return JsonResponse({"error": str(error)}, status=401)


urlpatterns = [
    path("login", LoginView.as_view()),
    path("logout", LogoutView.as_view()),
    path("me", me),
    path("tickets", collection),
    path("tickets/<int:number>", ticket),
    path("tickets/<int:number>/<action>", ticket),
    path("admin/<page>", admin),
    path("api/token", issue_token),
    path("api/me", api_me),
]

project.serve(users=["olga", "bob", "sam", "alex"])
