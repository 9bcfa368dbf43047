import json
import signal
import time

from django.core.management.base import BaseCommand
from django.db import transaction

from shop import office


class Command(BaseCommand):
    help = "Works on orders until it is terminated, and prints what it saved."
    stopping = False

    def stop(self, *args):
        self.stopping = True

    def handle(self, *args, **options):
        signal.signal(signal.SIGTERM, self.stop)
        while not self.stopping:
            with transaction.atomic():
                entries = [*office.review(), *office.work()]
            for entry in entries:
                print(json.dumps(entry), flush=True)
            time.sleep(0.04)
