import json

from django.contrib.auth.models import User
from django.core.management.base import BaseCommand

from shop import office


class Command(BaseCommand):
    help = "Creates a customer and some orders, and prints what it saved."

    def handle(self, *args, **options):
        User.objects.create_user("dana", "dana@example.com", "correct horse")
        for _ in range(3):
            for entry in office.create_order():
                print(json.dumps(entry))
