"""The helpdesk's tools. Replace `_ORDERS` with your own system.

Each public function is a tool, and the model reads its docstring. An expert may call those that its
file lists under `tools`.
"""

from langchain_core.runnables import RunnableConfig
from langchain_core.tools import ToolException

_ORDERS = {
    "5521": {"customer": "c-100", "item": "Kettle", "status": "shipped", "arrives": "Thursday"},
    "5534": {"customer": "c-100", "item": "Toaster", "status": "being packed"},
    "7710": {"customer": "c-200", "item": "Blender", "status": "delivered"},
}


def _orders_of_the_customer(config: RunnableConfig) -> dict:
    # Your application sends `user` with each request. The model can neither see nor change it.
    if not (customer := config["configurable"]["user"]):
        raise ToolException("The customer must sign in before we can look at orders.")
    return {number: order for number, order in _ORDERS.items() if order["customer"] == customer}


def _order(number: str, config: RunnableConfig) -> dict:
    if not (order := _orders_of_the_customer(config).get(number.lstrip("#"))):
        raise ToolException(f"This customer has no order {number}.")  # the model is told this
    return order


def my_orders(config: RunnableConfig) -> dict:
    """The item in each of the customer's orders, by number."""
    return {number: order["item"] for number, order in _orders_of_the_customer(config).items()}


def order_status(number: str, config: RunnableConfig) -> dict:
    """Where one of the customer's orders is."""
    return {key: value for key, value in _order(number, config).items() if key != "customer"}


def cancel_order(number: str, config: RunnableConfig) -> str:
    """Cancel an order that hasn't shipped. Use it only when the customer clearly asks."""
    order = _order(number, config)
    if order["status"] != "being packed":
        raise ToolException(f"Order {number} is {order['status']}, so it can't be cancelled.")
    order["status"] = "cancelled"
    return f"Order {number} is cancelled."
