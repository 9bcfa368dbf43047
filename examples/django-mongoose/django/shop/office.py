"""What the back office does to orders. Each action yields an entry for each thing that it saved."""

import random
import secrets
from decimal import Decimal

from django.contrib.auth.models import User

from .models import Order, OrderItem


def describe_order(order):
    return {
        "pk": order.pk,
        "customer": order.customer.username,
        "status": order.status,
        "note": order.delivery_note,
    }


def describe_item(item):
    return {"pk": item.pk, "quantity": item.quantity, "price": float(item.unit_price)}


def key_of(item):
    return f"{item.order.number}/{item.sku}"


def new_name():
    return "D" + secrets.token_hex(4)


def new_price():
    return Decimal(random.randint(1, 9999)) / 100


def create_order():
    order = Order.objects.create(
        number=new_name(),
        customer=User.objects.order_by("?").first(),
        status="new",
        delivery_note="",
    )
    yield {"action": "create order", "key": order.number, "created": describe_order(order)}
    for _ in range(3):
        yield from add_item(order)


def edit_order(order):
    order.status = f"step {random.randint(1, 9999)}"
    saved = {"pk": order.pk, "status": order.status}
    order.save()
    yield {"action": "edit order", "key": order.number, "saved": saved}


def cancel_order(order):
    order.status = "cancelled"
    order.save()
    yield {"action": "cancel order", "key": order.number, "saved": {"status": order.status}}


def delete_order(order):
    order.delete()
    yield {"action": "delete order", "key": order.number, "deleted": True}


def add_item(order):
    item = order.items.create(sku=new_name(), quantity=1, unit_price=new_price())
    yield {"action": "add item", "key": key_of(item), "created": describe_item(item)}


def set_price(item, price):
    item.unit_price = price
    item.save()
    saved = {"pk": item.pk, "price": float(price)}
    yield {"action": "edit item", "key": key_of(item), "saved": saved}


def delete_item(item):
    item.delete()
    yield {"action": "delete item", "key": key_of(item), "deleted": True}


def work():
    """Takes one step. It locks the rows that it saves, as `save` writes every column."""
    open_orders = Order.objects.exclude(status="cancelled")
    order = open_orders.select_for_update().order_by("?").first()
    if order is None or (open_orders.count() < 8 and random.random() < 0.1):
        return create_order()
    if order.delivery_note == "please cancel":
        return delete_order(order)
    items = list(order.items.select_for_update().exclude(unit_price=0))
    unwanted = [item for item in items if item.quantity == 0]
    if unwanted:
        return delete_item(unwanted[0])
    dice = random.random()
    if dice < 0.04:
        return cancel_order(order)
    if dice < 0.3:
        return edit_order(order)
    if dice < 0.5 or not items:
        return add_item(order)
    return set_price(random.choice(items), 0 if dice < 0.62 else new_price())


def review():
    """Reads the fields that only the back office edits."""
    found = {order.number: {"status": order.status} for order in Order.objects.all()}
    for item in OrderItem.objects.select_related("order"):
        found[key_of(item)] = {"price": float(item.unit_price)}
    yield {"found": found}
