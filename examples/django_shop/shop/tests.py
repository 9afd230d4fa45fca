from django.core.management import call_command
from django.test import TestCase

from shop.models import Product


class Pages(TestCase):
    fixtures = ("shop",)

    def setUp(self):
        columns = {"user": "order__customer_id", "item": "product"}
        call_command("sqlsim_build", "picks", "shop.models.sales", **columns, verbosity=0)

    def page(self, path):
        return self.client.get(path).json()["products"]

    def test_a_product_page_offers_what_is_bought_with_it_and_in_stock(self):
        self.assertEqual(set(self.page("/products/teapot")[:2]), {"Loose tea", "Cup and saucer"})
        Product.objects.filter(sku="tea").update(stock=0)
        self.assertNotIn("Loose tea", self.page("/products/teapot"))

    def test_a_home_page_is_full_for_a_customer_and_for_a_stranger(self):
        self.assertEqual(set(self.page("/customers/7")[:2]), {"Hand grinder", "Mug"})
        self.assertEqual(len(self.page("/customers/1000")), 3)
