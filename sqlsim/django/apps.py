from django.apps import AppConfig


class SqlsimConfig(AppConfig):  # type: ignore[misc]
    name = "sqlsim.django"
    label = "sqlsim"
