"""On SQLite, or on PostgreSQL when PGDATABASE is set, with the other PG* variables."""

import os

SECRET_KEY = "for this example only"
DEBUG = True
INSTALLED_APPS = ["sqlsim.django", "shop"]
ROOT_URLCONF = "shop.views"
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

if name := os.environ.get("PGDATABASE"):
    DATABASES = {"default": {"ENGINE": "django.db.backends.postgresql", "NAME": name}}
else:
    DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": "django_shop.db"}}
