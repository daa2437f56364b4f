"""Django REST framework with stock serializers, a throttle and a session login."""

import project

# Django's modules can be imported only once it is configured.
project.configure(
    apps=["rest_framework"],
    REST_FRAMEWORK={"DEFAULT_THROTTLE_RATES": {"anon": "5/hour"}},
)

from django.contrib.auth.views import LoginView
from django.http import JsonResponse
from django.urls import path
from django.views.decorators.csrf import csrf_exempt
from rest_framework import serializers
from rest_framework.decorators import api_view, permission_classes, throttle_classes
from rest_framework.permissions import IsAuthenticated
from rest_framework.response import Response
from rest_framework.throttling import AnonRateThrottle


class Entry(serializers.Serializer):
    title = serializers.CharField(min_length=3, max_length=100, required=False)
    tags = serializers.ListField(max_length=5, required=False)
    stars = serializers.IntegerField(min_value=1, max_value=10, required=False)
    hours = serializers.FloatField(min_value=0, max_value=24, required=False)
    content = serializers.JSONField(required=False)


def validated(request):
    entry = Entry(data=request.data)
    entry.is_valid(raise_exception=True)
    return Response(entry.data, status=201)


@api_view(["POST"])
def entries(request):
    return validated(request)


@api_view(["POST"])
@permission_classes([IsAuthenticated])
def private_entries(request):
    return validated(request)


@api_view(["GET"])
@throttle_classes([AnonRateThrottle])
def rationed(request):
    return Response({})


@csrf_exempt
def comments(request):
    return JsonResponse({"length": len(request.POST["text"])}, status=201)


urlpatterns = [
    path("login", LoginView.as_view()),
    path("entries", entries),
    path("documents", entries),
    path("private/entries", private_entries),
    path("rationed", rationed),
    path("comments", comments),
]

project.serve(users=["ada"])
