from django.db import models


class Product(models.Model):
    sku = models.CharField(primary_key=True, max_length=20)
    name = models.CharField(max_length=100)
    stock = models.IntegerField()


class Order(models.Model):
    customer_id = models.IntegerField(null=True)  # none for a guest


class OrderLine(models.Model):
    order = models.ForeignKey(Order, models.CASCADE)
    product = models.ForeignKey(Product, models.CASCADE)
    quantity = models.IntegerField()  # negative for a return


def sales():
    return OrderLine.objects.filter(quantity__gt=0)
