import json

from django.contrib.auth.models import User
from django.core.management.base import BaseCommand

from shop import office
from shop.models import Order, OrderItem


class Command(BaseCommand):
    help = "Prints every order and item, and who can log in."

    def handle(self, *args, **options):
        records = [(order.number, office.describe_order(order)) for order in Order.objects.all()]
        records += [(office.key_of(i), office.describe_item(i)) for i in OrderItem.objects.all()]
        users = {user.username: user.has_usable_password() for user in User.objects.all()}
        print(json.dumps({"records": records, "has_password": users}))
