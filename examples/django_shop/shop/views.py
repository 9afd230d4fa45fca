from django.http import JsonResponse
from django.urls import path

import sqlsim.django
from shop.models import Product

picks = sqlsim.django.stored("picks")
in_stock = Product.objects.filter(stock__gt=0)


def names(found):
    return JsonResponse({"products": [product.name for product in found.instances(Product)]})


def product(request, sku):
    return names(picks.recommend(basket=[sku], n=3, among=in_stock))


def home(request, customer):
    return names(picks.recommend(customer, n=3, among=in_stock))


urlpatterns = [path("products/<sku>", product), path("customers/<int:customer>", home)]
