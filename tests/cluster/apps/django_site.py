"""Runs a command of Django's on its own apps, with nothing but a User's Secret."""

import os
import sys

from django.conf import settings
from django.core.management import execute_from_command_line

KEYS = {"HOST": "endpoint", "PORT": "port", "USER": "username", "PASSWORD": "password", "NAME": "database"}

engine = "django.db.backends." + os.environ["uri"].partition(":")[0]
settings.configure(
    DATABASES={"default": {"ENGINE": engine} | {name: os.environ[key] for name, key in KEYS.items()}},
    INSTALLED_APPS=["django.contrib.contenttypes", "django.contrib.auth", "django.contrib.sessions"],
    SECRET_KEY="unused",
)
execute_from_command_line(sys.argv)
